import { Clock, Effect, Option, Schema } from "effect"
import { readWithoutKey } from "../../../domain/receipt/version-1.ts"
import {
  isQuiet,
  type Look,
  routeOf,
  type SeenRun,
  type Step,
  stageJobOf,
} from "../../../domain/setup/live-evidence.ts"
import { type LivePlan, waitMinutes } from "../../../domain/setup/live-plan.ts"
import { counted } from "../../../domain/text/words.ts"
import { Forge, isPermanent } from "../../../services/forge.ts"
import { LiveRepository } from "../../../services/live-repository.ts"
import { isRunOf, type ThrowawayPull } from "./throwaway-pull.ts"

/** The test cannot go on. The message goes into the report, so it names nothing of the repository. */
export class Stopped extends Schema.TaggedError<Stopped>()("Stopped", { message: Schema.String }) {}

const minute = 60_000

export interface Wait {
  /** The step before this one, whose runs are not new. */
  readonly after?: Step | undefined
  readonly minutes: number
  /** Each should fit one of the new runs. The wait for such a run is shorter than that for its end. */
  readonly expected: ReadonlyArray<(seen: SeenRun) => boolean>
  /** Ends the wait before the runs have ended. */
  readonly until?: (look: Look) => boolean
}

const describeRuns = (runs: ReadonlyArray<SeenRun>, plan: LivePlan) => {
  const stateOf = (seen: SeenRun) => {
    const job = stageJobOf(seen, plan)
    if (seen.run.conclusion !== undefined || job?.conclusion !== undefined) return "ended"
    if (job === undefined) return "in Route"
    return job.startedAt === undefined ? "waiting" : "working"
  }
  const states = runs.map(stateOf)
  const counts = [...new Set(states)].map((state) => `${states.filter((one) => one === state).length} ${state}`)
  return runs.length === 0 ? "no run yet" : `${counted(runs.length, "run")}: ${counts.join(", ")}`
}

const look = Effect.fnUntraced(function* (pull: ThrowawayPull, plan: LivePlan) {
  const [forge, repository] = [yield* Forge, yield* LiveRepository]
  const at = (yield* Clock.currentTimeMillis) + pull.skew
  const listing = yield* repository.runs(pull.createdAt)
  const runs = yield* Effect.forEach(
    listing.filter((run) => isRunOf(pull, run)).toReversed(),
    (run) => Effect.map(repository.jobs(run.id), (jobs): SeenRun => ({ run, jobs })),
    { concurrency: 4 },
  )
  // After the runs, so that it holds all that a finished job wrote.
  const item = yield* forge.item(pull.number)
  return {
    at,
    listed: new Set(listing.map(({ id }) => id)),
    runs: runs.filter((seen) => seen.run.conclusion !== "skipped" && routeOf(seen)?.conclusion !== "skipped"),
    item,
    ledger: readWithoutKey(item, plan.harness),
  } satisfies Look
})

/** Looks at the pull request every five seconds, until the new runs have ended or the time is up. It outlasts an outage. */
export const watch = Effect.fn("watch")(function* (pull: ThrowawayPull, plan: LivePlan, wait: Wait) {
  const begunAt = yield* Clock.currentTimeMillis
  const looks: Array<Look> = []
  let shown = { text: "", at: begunAt }
  for (; ; yield* Effect.sleep("5 seconds")) {
    const now = yield* Clock.currentTimeMillis
    const timedOut = now - begunAt >= wait.minutes * minute
    const seen = yield* Effect.catchIf(
      Effect.asSome(look(pull, plan)),
      (error) => !isPermanent(error) && !timedOut,
      ({ message }) => Effect.as(Effect.logWarning(message), Option.none<Look>()),
    )
    if (Option.isNone(seen)) continue
    const last = seen.value
    if (!last.item.open) return yield* new Stopped({ message: "Someone closed the pull request." })
    looks.push(last)

    const text = describeRuns(last.runs, plan)
    if (text !== shown.text || now - shown.at >= minute) {
      shown = { text, at: now }
      yield* Effect.logInfo(`  ${Math.round((now - begunAt) / 1000)} s, ${text}`)
    }
    const runs = last.runs.filter(({ run }) => !wait.after?.last.runs.some((old) => old.run.id === run.id))
    const areListed = wait.expected.every((fits) => runs.some(fits)) || now - begunAt >= waitMinutes.run * minute
    const isOver = wait.until?.(last) || (areListed && isQuiet(last))
    if (isOver || timedOut) return { looks, last, runs, timedOut: !isOver } satisfies Step
  }
})
