import { Clock, Duration, Effect, Equal, Ref } from "effect"
import { lookBack, snapshotOf } from "../../domain/decide/request.ts"
import type { Wait } from "../../domain/decide/waiting.ts"
import {
  bindsByTitle,
  followsJobs,
  hasRouted,
  judge,
  named,
  needsSecondRead,
  ownFollowUp,
  parseRunName,
  type Subject,
} from "../../domain/github/provenance.ts"
import { stageJobName } from "../../domain/github/run.ts"
import {
  addListing,
  firstCheckAt,
  type IndexedRun,
  isDecided,
  longestFirstWait,
  quickestRoute,
  type RunIndex,
  tally,
  worthJudging,
} from "../../domain/github/run-index.ts"
import { type FollowUp, isSameAttempt, type KnownFollowUps, reasonFor, Verdict } from "../../domain/item/follow-up.ts"
import type { Item } from "../../domain/item/item.ts"
import type { Handled } from "../../domain/receipt/ledger.ts"
import type { StageJob } from "../../domain/stage/harness.ts"
import { type FollowUpSearch, PollConfig } from "../../services/follow-ups.ts"
import { type ForgeError, retryOutage } from "../../services/forge.ts"
import { isListingDue } from "./list-backoff.ts"
import type { WorkflowRuns } from "./workflow-runs.ts"

type GitHub = WorkflowRuns["Type"]

interface SearchState {
  readonly own: FollowUp
  readonly index: RunIndex
  readonly listedAt: number
  /** No listing has been as new as our own run yet, so none can be believed. */
  readonly listingLags: boolean
  /** Whether our own run lists our job, under the name by which follow-ups are known. */
  readonly ownJob: "not-read" | "lagging" | "missing" | "found"
  /** The least time that a run has been seen to take to the end of its Route. */
  readonly quickest: number
}

const sinceOf = (own: FollowUp) => own.at - Duration.toMillis(lookBack)

const knownFrom = ({ own, index, listingLags, ownJob }: SearchState): KnownFollowUps => {
  const known = tally([...index.values()])
  const others = known.accepted.filter((other) => !isSameAttempt(other, own))
  return {
    ...known,
    own,
    accepted: [own, ...others],
    since: sinceOf(own),
    lagging: listingLags || ownJob === "lagging",
  }
}

/** Reads a run's jobs and, once Route has ended, the run again: only then is its title sure. */
const seekVerdict = Effect.fnUntraced(function* (github: GitHub, subject: Subject, { run, verdict: last }: IndexedRun) {
  const jobs = yield* github.jobs(run.id)
  const verdict = judge(subject, run, jobs)
  // The chosen job is listed a moment after Route ends, so the run is worth a read only if it stays missing.
  const stuck = run.conclusion === undefined && (!Verdict.$is("Pending")(verdict) || Equal.equals(verdict, last))
  const readAgain = Verdict.$is("Accepted")(verdict) ? needsSecondRead(subject, run) : stuck && hasRouted(jobs)
  if (!readAgain) return { run, jobs, verdict }
  const fresh = yield* github.run(run.id)
  // These jobs are older than the fresh record, so even if the run has ended, one may be missing from them.
  return { run: fresh, jobs, verdict: judge(subject, { ...fresh, conclusion: undefined }, jobs) }
})

/** If the jobs cannot be read, it counts as a re-run: a needless pass is better than a request that is lost. */
const isOwnRerun = (github: GitHub, { runId, attempt }: StageJob["job"]) =>
  Effect.match(retryOutage(github.jobs(runId)), {
    onSuccess: (jobs) => followsJobs(attempt, jobs),
    onFailure: () => true,
  })

/** A listing may be stale, so its record does only for a first attempt that has its title. */
const ownRun = (github: GitHub, { runId, attempt, item }: StageJob["job"]) =>
  Effect.flatMap(attempt === 1 ? github.listed(runId) : Effect.succeed(undefined), (run) =>
    run?.attempt === 1 && parseRunName(run.title)?.item === item ? Effect.succeed(run) : retryOutage(github.run(runId)),
  )

/** A chosen job is listed about this long after Route ends. A busy repository waits for that, and saves two requests. */
const jobListingLag = 1500

const tooEarly = Verdict.Pending({ reason: "Route has had no time to end" })

const logVerdict = (run: number, verdict: Verdict, last: Verdict | undefined) => {
  if (Equal.equals(verdict, last)) return Effect.void
  const log = verdict._tag === "Rejected" ? Effect.logInfo : Effect.logDebug
  return log(`Run ${run} is ${verdict._tag.toLowerCase()}: ${reasonFor(verdict)}.`)
}

export const searchFollowUps = Effect.fn("FollowUps.search")(function* (github: GitHub, stageJob: StageJob) {
  const { harness, job } = stageJob
  const { verdictTimeout, fullReadInterval } = yield* PollConfig
  const reference = yield* Effect.catchAll(ownRun(github, job), ({ message }) =>
    Effect.as(Effect.logWarning(`Working unsteered, because our run cannot be read: ${message}`), undefined),
  )
  const rerun = job.attempt > 1 && (reference === undefined || (yield* isOwnRerun(github, job)))
  const startedAt = yield* Clock.currentTimeMillis
  const start: SearchState = {
    own: ownFollowUp(job, reference, startedAt, rerun),
    index: new Map(),
    listedAt: -Infinity,
    listingLags: reference !== undefined,
    ownJob: "not-read",
    quickest: longestFirstWait,
  }
  const initial = knownFrom(start)
  if (reference === undefined) return { blind: true, initial, refresh: () => Effect.succeed(initial) }

  const subject: Subject = { item: job.item, stage: harness.stage, reference }
  if (!bindsByTitle(subject))
    yield* Effect.logWarning("The workflow has no run-name of ours, so no command can reach this run.")
  const state = yield* Ref.make(start)
  const change = (fields: Partial<SearchState>) => Ref.updateAndGet(state, (last) => ({ ...last, ...fields }))
  const warnOnce = yield* Effect.cachedFunction((why: string) => Effect.logWarning(`Follow-ups cannot be seen: ${why}`))
  const orWarn = Effect.catchAll(({ message }: ForgeError) => warnOnce(message))

  /** The first listing looks back for evicted jobs. Later ones go only as far as the commands that are awaited. */
  const list = Effect.fnUntraced(function* (item: Item, awaited: ReadonlyArray<Wait>, time: number) {
    const { own, index, listingLags } = yield* Ref.get(state)
    const commands = awaited.flatMap(({ unverified, noticedAt }) =>
      unverified._tag === "Command" && time - noticedAt < Duration.toMillis(verdictTimeout)
        ? unverified.comment.createdAt
        : [],
    )
    const must = Math.min(listingLags ? own.at : Infinity, ...commands)
    const should = listingLags ? Math.max(sinceOf(own), item.createdAt) : must
    const listing = yield* github.runs(reference.workflowId, { must, should })
    // A later attempt keeps its place in the listing, which may be out of reach.
    const current = listing.some((run) => own.attempt > 1 || run.id === own.runId || run.createdAt > own.at)
    yield* change({ index: addListing(index, subject, listing), listingLags: listingLags && !current })
  })

  /** A job can start before its run lists it, or lists its runner. Only if that lasts is the workflow at fault. */
  const findOwnJob = Effect.gen(function* () {
    const { own, quickest } = yield* Ref.get(state)
    const name = stageJobName(harness.stage)
    const jobs = yield* github.jobs(own.runId)
    const ours = named(jobs, name).find(({ attempt }) => attempt === own.attempt)
    const mayLag = (yield* Clock.currentTimeMillis) - startedAt < Duration.toMillis(verdictTimeout)
    if (ours?.startedAt === undefined && mayLag) return yield* change({ ownJob: "lagging" })
    if (ours === undefined)
      return yield* Effect.zipRight(warnOnce(`our own run lists no job named "${name}"`), change({ ownJob: "missing" }))
    const found = { own: { ...own, startedAt: ours.startedAt }, quickest: quickestRoute(quickest, own.at, jobs) }
    return yield* change({ ...found, ownJob: "found" })
  })

  /** Seeks each verdict that matters, once. One verdict can make another run matter, so they are kept all or none. */
  const judgeRuns = Effect.fnUntraced(function* (handled: Handled, item: Item, awaited: ReadonlyArray<Wait>) {
    const asked = new Set<number>()
    const unverified = awaited.map((one) => one.unverified)
    const nextIn = (current: SearchState) => {
      const matters = worthJudging(handled, snapshotOf(stageJob, item, knownFrom(current)), unverified)
      return [...current.index.values()].find((one) => !isDecided(one) && !asked.has(one.run.id) && matters(one.run))
    }

    let current = yield* Ref.get(state)
    if (current.ownJob === "lagging" || (current.ownJob !== "found" && nextIn(current))) current = yield* findOwnJob
    if (current.ownJob !== "found") return
    for (let next = nextIn(current); next !== undefined; next = nextIn(current)) {
      const time = yield* Clock.currentTimeMillis
      const wait = current.quickest + ((yield* github.isBusy) ? jobListingLag : 0)
      const checkAt = firstCheckAt(next, current.own, wait, time)
      const { run, jobs, verdict } =
        time < checkAt ? { run: next.run, jobs: [], verdict: tooEarly } : yield* seekVerdict(github, subject, next)
      yield* logVerdict(run.id, verdict, next.verdict)
      asked.add(run.id)
      const index = new Map(current.index).set(run.id, { run, verdict, checkAt })
      current = { ...current, index, quickest: quickestRoute(current.quickest, run.attemptedAt, jobs) }
    }
    yield* Ref.set(state, current)
  })

  const refresh: FollowUpSearch["refresh"] = Effect.fnUntraced(function* (handled, item, awaited) {
    const time = yield* Clock.currentTimeMillis
    const before = yield* Ref.get(state)
    const timing = { listedAt: before.listedAt, time, longest: Duration.toMillis(fullReadInterval) }
    if (isListingDue(timing, { ...knownFrom(before), lagging: before.listingLags }, awaited)) {
      yield* orWarn(list(item, awaited, time))
      yield* change({ listedAt: time })
    }
    yield* orWarn(judgeRuns(handled, item, awaited))
    return knownFrom(yield* Ref.get(state))
  })
  return { blind: false, initial, refresh }
})
