/** Times whole processes of the built package, and fails if one misses its goal: docs/performance.md. */
import { Console, Effect, Schema } from "effect"
import { readOptions, runBenchmark, whole } from "./command.ts"
import { startUp } from "./live/start-up.ts"
import { firstRequest, review } from "./live/whole-runs.ts"
import { quantile } from "./quantile.ts"

const options = readOptions(
  "npm run bench:paths -- [--rounds 1..60] [--offline] [--json]",
  Schema.Struct({ rounds: whole(1, 60), offline: Schema.Boolean, json: Schema.Boolean }),
  {
    rounds: { type: "string", default: "15" },
    offline: { type: "boolean", default: false },
    json: { type: "boolean", default: false },
  },
)

const goals = { ratio: 8, requests: 6, ownMs: 1500, peakMB: 250 }

const gigabyte = 2 ** 30

const row = (measure: string, value: number | null, goal: number | null = null) => ({
  measure,
  value: Math.round(value ?? Number.NaN),
  goal,
})

const wholeRuns = Effect.fnUntraced(function* (rounds: number) {
  const reviews = yield* Effect.replicateEffect(review({}), Math.ceil(rounds / 3))
  const median = (key: "ownMs" | "cpuMs") =>
    quantile(
      reviews.map((one) => one[key]),
      0.5,
    )
  const flood = (endless: boolean) =>
    Effect.map(review({ flood: { bytes: gigabyte, endless } }), ({ peakMB }) => peakMB)
  return [
    row("the runner's own time in a review, ms", median("ownMs"), goals.ownMs),
    row("its CPU time, ms", median("cpuMs")),
    row("its peak memory, MB", Math.max(...reviews.map(({ peakMB }) => peakMB)), goals.peakMB),
    row("the same when the agent prints 1 GB of events", yield* flood(false), goals.peakMB),
    row("the same when it prints 1 GB on one line", yield* flood(true), goals.peakMB),
  ]
})

const installs = Effect.map(firstRequest, ({ empty, cached }) => [
  row("to the first model request from an empty cache, ms", empty.ms),
  row("the same with the CLI in the cache", cached.ms),
  row("peak memory in those two runs, MB", Math.max(empty.peakMB, cached.peakMB), goals.peakMB),
])

runBenchmark(
  Effect.gen(function* () {
    const { rounds, offline, json } = yield* options
    const paths = yield* startUp(rounds)
    const runs = [...(yield* wholeRuns(rounds)), ...(offline ? [] : yield* installs)]
    yield* json
      ? Console.log(JSON.stringify({ node: process.version, paths, runs }))
      : Effect.all([Console.log(`Node ${process.version}`), Console.table(paths), Console.table(runs)])
    const missed = [
      ...paths.flatMap(({ path, ratio, requests }) => (ratio > goals.ratio || requests > goals.requests ? path : [])),
      ...runs.flatMap(({ measure, value, goal }) => (goal !== null && value > goal ? measure : [])),
    ]
    if (missed.length > 0) return yield* Effect.fail({ message: `Goals missed: ${missed.join("; ")}.` })
  }),
)
