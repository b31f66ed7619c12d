/** The assumptions that we try with calls of our own. */
import { Effect, Schedule } from "effect"
import type { RunJob } from "../../../domain/github/run.ts"
import type { Attempt, Look } from "../../../domain/setup/live-evidence.ts"
import { type LivePlan, liveTexts } from "../../../domain/setup/live-plan.ts"
import { Forge, type ForgeError } from "../../../services/forge.ts"
import { LiveRepository } from "../../../services/live-repository.ts"

/** A failure is a finding here, and the test goes on. Only its reason is kept, since its message may be private. */
export const attempt = <A, R>(call: Effect.Effect<A, ForgeError, R>): Effect.Effect<Attempt<A>, never, R> =>
  call.pipe(
    Effect.tapError((error) => (error.reason === "refused" ? Effect.logDebug : Effect.logWarning)(error.message)),
    Effect.mapError(({ reason }) => reason),
    Effect.either,
  )

/** The log of the first job that ran and ended in this way. It is empty if there is none. */
export const logOfJob = Effect.fnUntraced(function* ({ runs }: Look, ending: "success" | "failure") {
  const [forge, repository] = [yield* Forge, yield* LiveRepository]
  const fits = (job: RunJob) => job.conclusion === ending && job.startedAt !== undefined
  const seen = runs.find(({ jobs }) => jobs.some(fits))
  const id = seen && (yield* repository.findJob(seen.run.id, fits))
  if (id === undefined) return ""
  return yield* Effect.catchIf(
    forge.jobLog(id),
    ({ reason }) => reason === "not-found",
    () => Effect.succeed(""),
  )
})

export const readCi = Effect.fnUntraced(function* (look: Look, head: string) {
  const runs = yield* (yield* LiveRepository).runsOfHead(head)
  return { listed: runs.length > 0, logged: (yield* logOfJob(look, "success")) !== "" }
})

export const tryPendingReviews = Effect.fnUntraced(function* (item: number, head: string, { faulty }: LivePlan) {
  const forge = yield* Forge
  const takes = (line: number) => forge.wouldAccept(item, head, [{ path: faulty.path, line, body: liveTexts.review }])
  return { inside: yield* takes(1), outside: yield* takes(1000) }
})

/** Whether the issue record gives this answer to one of so many requests, two seconds apart. */
export const recordComesToBe = (item: number, wanted: "unchanged" | "changed", times: number) =>
  Effect.flatMap(LiveRepository, (repository) => repository.isUnchanged(item)).pipe(
    Effect.map((unchanged) => unchanged === (wanted === "unchanged")),
    Effect.repeat(
      Schedule.recurUntil((isSo: boolean) => isSo).pipe(
        Schedule.zipLeft(Schedule.intersect(Schedule.spaced("2 seconds"), Schedule.recurs(times - 1))),
      ),
    ),
  )
