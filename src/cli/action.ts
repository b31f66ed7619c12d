import { appendFileSync } from "node:fs"
import { Effect } from "effect"
import { setting } from "../layers/outbound.ts"
import { launch, UsageError } from "./launch.ts"

const input = (name: string) => setting(process.env, `INPUT_${name.toUpperCase()}`)

const main = Effect.gen(function* () {
  return yield* new UsageError({ message: "The input `command` must be route or run." })
})

launch(main, (line) => process.stdout.write(`::error title=Flightsteer::${line.replaceAll("%", "%25")}\n`))
