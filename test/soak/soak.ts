/** Plays seeded random histories through the real programs, and judges each by the guarantees: test/soak/README.md. */
import { availableParallelism } from "node:os"
import { parseArgs } from "node:util"
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads"
import { Array as Arr, Console, Effect, Schema } from "effect"
import { generate } from "./generate.ts"
import { renderFindings, renderHistory, renderViolation } from "./report.ts"
import { combined, explain, type Findings, sweep } from "./sweep.ts"
import { total } from "./tally.ts"
import { trial } from "./trial.ts"

const usage = "Usage: npm run soak -- [--seeds N] [--from S] [--workers W] [--timeline] [--json], with whole numbers."

/** A worker spends its first seconds warming up, which fewer seeds than this do not repay. */
const seedsPerWorker = 100

/** Shrinking takes seconds, so only the first violation of each rule is shrunk, unless there are few. */
const few = 5

const whole = (least: number) => Schema.NumberFromString.pipe(Schema.int(), Schema.greaterThanOrEqualTo(least))

const Options = Schema.Struct({
  seeds: whole(1),
  from: whole(0),
  workers: whole(1),
  timeline: Schema.Boolean,
  json: Schema.Boolean,
})

const options = Effect.try(() =>
  parseArgs({
    options: {
      seeds: { type: "string", default: "200" },
      from: { type: "string", default: "1" },
      workers: { type: "string", default: `${availableParallelism()}` },
      timeline: { type: "boolean", default: false },
      json: { type: "boolean", default: false },
    },
  }),
).pipe(Effect.flatMap(({ values }) => Schema.decodeUnknown(Options)(values)))

const inWorker = (seeds: ReadonlyArray<number>) =>
  Effect.async<Findings>((resume) => {
    new Worker(new URL(import.meta.url), { workerData: seeds, resourceLimits: { maxYoungGenerationSizeMb: 128 } })
      .once("message", (findings) => resume(Effect.succeed(findings)))
      .once("error", (error) => resume(Effect.die(error)))
  })

const showTimeline = Effect.fnUntraced(function* (seed: number) {
  const history = generate(seed)
  yield* Console.error([renderHistory(history), ...(yield* trial(history)).timeline()].join("\n"))
})

const soak = Effect.fnUntraced(function* ({ seeds, from, workers, timeline, json }: typeof Options.Type) {
  const all = Arr.makeBy(seeds, (index) => from + index)
  if (timeline) yield* Effect.forEach(all, showTimeline)
  const shares = Arr.split(all, Math.min(workers, Math.ceil(seeds / seedsPerWorker)))
  const findings = combined(
    yield* Effect.forEach(shares, shares.length > 1 ? inWorker : sweep, { concurrency: "unbounded" }),
  )
  const found = findings.violations
  const violations = yield* Effect.forEach(found, (violation) =>
    found.length <= few || found.find(({ rule }) => rule === violation.rule) === violation
      ? explain(violation)
      : Effect.succeed(violation),
  )
  const { events, faults, excuses, seen } = findings
  const { user, system } = process.cpuUsage()
  const pace = `${((user + system) / 1e6 / seeds).toFixed(3)} s of CPU a seed.`
  yield* (json ? Console.error : Console.log)(
    [...violations.map(renderViolation), renderFindings(seeds, findings), pace].join("\n"),
  )
  if (json)
    yield* Console.log(
      JSON.stringify({ seeds, events, faults: total(faults), violations, fired: faults, excuses, seen }),
    )
  return violations.length === 0 ? 0 : 1
})

if (isMainThread) {
  const refuse = () => Effect.as(Console.error(usage), 2)
  process.exitCode = await Effect.runPromise(Effect.matchEffect(options, { onFailure: refuse, onSuccess: soak }))
} else parentPort?.postMessage(await Effect.runPromise(sweep(workerData)))
