import { Clock, Duration, Effect, Ref } from "effect"
import { type Audience, reconcile, Unverified, unverifiedOn } from "../../domain/decide/reconcile.ts"
import { type Snapshot, snapshotOf } from "../../domain/decide/request.ts"
import { type Observation, stillCurrent, type Wait, withTimes } from "../../domain/decide/waiting.ts"
import { turnOf } from "../../domain/github/turn.ts"
import { isSameAttempt } from "../../domain/item/follow-up.ts"
import type { Handled } from "../../domain/receipt/ledger.ts"
import { FollowUps, PollConfig } from "../../services/follow-ups.ts"
import { Forge, isPermanent, rateLimits, retryOutage } from "../../services/forge.ts"
import { orWarn } from "../or-warn.ts"
import { CurrentJob } from "./current-job.ts"

/** What to compare the item with, and what to seek verdicts for. */
export interface PollOptions {
  readonly handled: Handled
  readonly audience: Audience
  /** Seeking a verdict costs requests, so the caller says which ones matter to it. */
  readonly waitFor: (unverified: Unverified) => boolean
}

interface TrackerState {
  readonly snapshot: Snapshot
  /** Counts the reads in the order in which they began. */
  readonly readNumber: number
  readonly readAt: number
  readonly noticed: ReadonlyArray<Wait>
}

const make = Effect.gen(function* () {
  const stageJob = yield* CurrentJob
  const forge = yield* Forge
  const { verdictTimeout } = yield* PollConfig
  const fetchItem = forge.item(stageJob.job.item)
  // Without a login no receipt counts, so only a permanent refusal may leave it unknown.
  const fetchLogins = retryOutage(Effect.all({ job: forge.login("job"), publisher: forge.login("publisher") })).pipe(
    Effect.catchIf(isPermanent, ({ message }) =>
      Effect.as(Effect.logWarning(`Working unsteered, because our login is unknown: ${message}`), undefined),
    ),
  )
  const begunAt = yield* Clock.currentTimeMillis
  const limits = yield* rateLimits
  yield* limits.takeTurn(turnOf(stageJob.job.item))
  // The item's answer names the login too, so that comes second.
  const [search, [item, logins]] = yield* Effect.all(
    [(yield* FollowUps).search(stageJob), Effect.zip(retryOutage(fetchItem), fetchLogins)],
    { concurrency: "unbounded" },
  )
  const blind = logins === undefined || search.blind
  const readsBegun = yield* Ref.make(0)
  const state = yield* Ref.make<TrackerState>({
    snapshot: snapshotOf(stageJob, item, { ...search.initial, lagging: search.initial.lagging && !blind }),
    readNumber: 0,
    readAt: yield* Clock.currentTimeMillis,
    noticed: [],
  })

  /** The watcher and a publisher may read at once. An answer never replaces that of a read which began later. */
  const read = Effect.gen(function* () {
    const readNumber = yield* Ref.updateAndGet(readsBegun, (number) => number + 1)
    const readAt = yield* Clock.currentTimeMillis
    const item = yield* fetchItem
    yield* Ref.update(state, (last) => {
      const snapshot = { ...last.snapshot, item }
      return last.readNumber > readNumber
        ? last
        : { snapshot, readNumber, readAt, noticed: stillCurrent(last.noticed, snapshot) }
    })
    return item
  })

  const age = Effect.zipWith(Ref.get(state), Clock.currentTimeMillis, ({ readAt }, time) =>
    Duration.millis(time - readAt),
  )

  const awaitedBy = ({ handled, waitFor }: PollOptions, { snapshot, noticed }: TrackerState, time: number) =>
    blind ? [] : withTimes(noticed, unverifiedOn(handled, snapshot).filter(waitFor), time)

  /** Seeks the missing verdicts. What it cannot learn stays unverified. Only the watcher's fiber calls it. */
  const verify = Effect.fnUntraced(function* (options: PollOptions) {
    const before = yield* Ref.get(state)
    const awaited = awaitedBy(options, before, yield* Clock.currentTimeMillis)
    if (awaited.length === 0 && !before.snapshot.lagging) return
    yield* Ref.update(state, (last) => ({ ...last, noticed: [...new Set([...last.noticed, ...awaited])] }))
    const followUps = yield* search.refresh(options.handled, before.snapshot.item, awaited)
    // A newly accepted run may stand for a comment or a push that the cached item lacks.
    if (followUps.accepted.some((one) => !before.snapshot.accepted.some((known) => isSameAttempt(one, known))))
      yield* read
    yield* Ref.update(state, (last) => ({ ...last, snapshot: snapshotOf(stageJob, last.snapshot.item, followUps) }))
  }, orWarn("read the item"))

  return {
    /** Absent if GitHub will not tell. No receipt counts then. */
    logins,
    /** The job can see no run but its own, so nothing can steer it. */
    blind,
    /** When the job made its first request. */
    begunAt,
    /** The item as it was last read. */
    item: Effect.map(Ref.get(state), ({ snapshot }) => snapshot.item),
    /** The time since that read began. */
    age,
    /** Whether the repository is busy, and the last read is so recent that it has to do. */
    mayReuse: (within: Duration.DurationInput) =>
      Effect.zipWith(age, limits.isBusy, (elapsed, busy) => busy && Duration.lessThan(elapsed, within)),
    read,
    verify,
    /** Decides from the cache, with no request. */
    observe: (options: PollOptions): Effect.Effect<Observation> =>
      Effect.zipWith(Ref.get(state), Clock.currentTimeMillis, (current, time) => ({
        snapshot: current.snapshot,
        decision: reconcile(options.handled, current.snapshot, options.audience),
        awaited: awaitedBy(options, current, time).filter(
          ({ noticedAt }) => time - noticedAt < Duration.toMillis(verdictTimeout),
        ),
      })),
  }
})

/** Caches the item and the follow-ups that were verified for it. */
export class ItemTracker extends Effect.Tag("flightsteer/ItemTracker")<
  ItemTracker,
  Effect.Effect.Success<typeof make>
>() {
  static readonly make = make
}
