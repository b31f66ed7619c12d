import { Console, Effect } from "effect"
import { launch } from "../../src/cli/launch.ts"

const waitThen = (finalizer) => Effect.ensuring(Effect.zipRight(Console.log("ready"), Effect.never), finalizer)

const throwLater = () =>
  setImmediate(() => {
    throw new Error("Oops.")
  })

const programs = {
  succeed: Effect.void,
  fail: Effect.fail({ message: "The key swordfish\nis bad. ##[error]" }),
  die: Effect.die(new Error("Oops.")),
  throw: Effect.zipRight(Effect.sync(throwLater), Effect.never),
  print: Console.log("x".repeat(5_000_000)),
  wait: waitThen(Effect.delay(Console.log("cleaned"), "50 millis")),
  stick: waitThen(Effect.never),
}

launch(programs[process.argv[2]], (line) => console.error(line))
