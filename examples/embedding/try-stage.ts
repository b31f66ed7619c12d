import { Effect } from "effect"
import { loadSettings } from "flightsteer"
import { makeWorld, outcomeOf, virtualTime } from "flightsteer/testing"

/** Plays a command, and a push during its run, under the `.flightsteer/` of `directory`. */
export const tryStage = Effect.fn("tryStage")(function* (directory: string, command: string) {
  const settings = yield* loadSettings(directory)
  return yield* Effect.gen(function* () {
    const world = yield* makeWorld({ users: { author: "write" }, settings, agent: () => ({ seconds: 120 }) })
    const author = world.github.as("author")
    const pull = author.openPull()
    author.comment(pull, command)
    yield* world.at(60)
    author.push(pull)
    yield* world.actions.idle
    return outcomeOf(world, pull)
  }).pipe(Effect.scoped, Effect.provide(virtualTime()))
})
