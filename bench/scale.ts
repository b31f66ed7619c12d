/** Plays each input that can grow at its usual size and at ten times that, in real jobs: docs/performance.md. */
import { Console, Effect, Number as Num, Record, Schema } from "effect"
import { readOptions, runBenchmark } from "./command.ts"
import { inputs } from "./live/inputs.ts"

const names = Record.keys(inputs)

const options = readOptions(
  `npm run bench:scale -- [--only ${names.join("|")}] [--json]`,
  Schema.Struct({ only: Schema.optional(Schema.Literal(...names)), json: Schema.Boolean }),
  { only: { type: "string" }, json: { type: "boolean", default: false } },
)

const measure = Effect.fnUntraced(function* (name: keyof typeof inputs, share: number) {
  const { play, unit } = inputs[name]
  const size = Math.round(inputs[name].size * share)
  const input = `${size} ${unit}`
  const jobs = yield* Effect.mapError(Effect.scoped(play(size)), ({ message }) => ({ message: `${input}: ${message}` }))
  const sum = (key: "cpuMs" | "gitMs" | "requests") => Math.round(Num.sumAll(jobs.map((job) => job[key])))
  const peakMB = Math.round(Math.max(...jobs.map((job) => job.peakMB)))
  return { input, cpuMs: sum("cpuMs"), gitMs: sum("gitMs"), peakMB, requests: sum("requests") }
})

runBenchmark(
  Effect.gen(function* () {
    const { only, json } = yield* options
    const rows = yield* Effect.all((only ? [only] : names).flatMap((name) => [measure(name, 0.1), measure(name, 1)]))
    yield* json ? Console.log(JSON.stringify(rows)) : Console.table(rows)
  }),
)
