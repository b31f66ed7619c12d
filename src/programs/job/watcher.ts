import { Clock, Duration, Effect, Exit, Queue, Ref, Schedule } from "effect"
import { describeDecision } from "../../domain/decide/reconcile.ts"
import { isComplete, type Observation, sameSteerWithin } from "../../domain/decide/waiting.ts"
import { PollConfig } from "../../services/follow-ups.ts"
import { Forge } from "../../services/forge.ts"
import { orWarn } from "../or-warn.ts"
import { CurrentJob } from "./current-job.ts"
import { ItemTracker, type PollOptions } from "./item-tracker.ts"

interface Subscriber {
  readonly options: Effect.Effect<PollOptions>
  /** The job cannot go on without the answer, so the poll may use the rate limit's reserve. */
  readonly urgent: boolean
  /** How the last poll ended. A defect goes to the subscribers, and does not end the fiber. */
  readonly polled: Queue.Queue<Exit.Exit<unknown>>
}

/** In a busy repository a job begins to poll only when its read is this old. Many a warm pass has ended by then. */
export const busyFirstPoll = "2 minutes"

/** There, the reads that no new revision has asked for are this far apart. */
const busyFullReadInterval = "15 minutes"

const make = Effect.gen(function* () {
  const { harness, job } = yield* CurrentJob
  const forge = yield* Forge
  const tracker = yield* ItemTracker
  const config = yield* PollConfig
  const interval = Duration.seconds(harness.steer.pollIntervalSeconds)
  const quick = Duration.min(config.quickInterval, interval)
  const subscribers = yield* Ref.make<ReadonlyArray<Subscriber>>([])
  const subscribersChanged = yield* Queue.sliding<void>(1)
  const lastDecision = yield* Ref.make("")
  const revision = yield* Ref.make<{ checkedAt: number; latest?: string | undefined; read?: string | undefined }>({
    checkedAt: yield* Clock.currentTimeMillis,
  })

  const readIfChanged = Effect.gen(function* () {
    const age = yield* tracker.age
    if (Duration.lessThan(age, quick)) return
    const time = yield* Clock.currentTimeMillis
    const last = yield* Ref.get(revision)
    if (last.latest === undefined && (yield* tracker.mayReuse(busyFirstPoll))) return
    if (time - last.checkedAt >= Duration.toMillis(interval)) {
      // If this cheap check fails, still do the periodic full read.
      const latest = yield* Effect.orElseSucceed(forge.revision(job.item), () => last.latest)
      yield* Ref.set(revision, { ...last, checkedAt: time, latest })
    }
    const current = yield* Ref.get(revision)
    const isRecent = Duration.lessThan(age, config.fullReadInterval) || (yield* tracker.mayReuse(busyFullReadInterval))
    if (current.latest === current.read && isRecent) return
    yield* Effect.zipRight(tracker.read, Ref.set(revision, { ...current, read: current.latest }))
  }).pipe(orWarn("read the item"))

  const poll = Effect.fnUntraced(function* (options: PollOptions) {
    yield* Effect.zipRight(readIfChanged, tracker.verify(options))
    const observation = yield* tracker.observe(options)
    const decision = describeDecision(observation.decision)
    if ((yield* Ref.getAndSet(lastDecision, decision)) !== decision) yield* Effect.logDebug(`Decision: ${decision}.`)
    return observation
  })

  const untilComplete = Schedule.identity<Observation>().pipe(
    Schedule.untilInput(isComplete),
    Schedule.addDelay(() => quick),
    Schedule.upTo(sameSteerWithin),
  )

  /** Polls for the newest subscriber, tells them all, and says whether the next poll should follow quickly. */
  const pollFor = Effect.fnUntraced(function* ({ options, urgent }: Subscriber, all: ReadonlyArray<Subscriber>) {
    if (!urgent && !(yield* forge.hasRateBudget)) return false
    const once = Effect.flatMap(options, poll)
    const polled = yield* Effect.exit(
      urgent ? once : Effect.filterOrElse(once, isComplete, () => Effect.repeat(once, untilComplete)),
    )
    const isQuiet = Exit.exists(polled, ({ decision }) => decision._tag === "Nothing" && decision.runs.length === 0)
    if (urgent || !isQuiet) for (const subscriber of all) yield* Queue.offer(subscriber.polled, polled)
    return urgent || Exit.exists(polled, ({ awaited, decision }) => awaited.length > 0 || decision._tag === "Update")
  })

  const timing = Schedule.addDelay(Schedule.identity<boolean>(), (hurry) => (hurry ? quick : interval))

  yield* Effect.flatMap(Ref.get(subscribers), (all) => {
    const newest = all.at(-1)
    return newest === undefined ? Effect.never : Effect.repeat(pollFor(newest, all), timing)
  }).pipe(Effect.raceFirst(Queue.take(subscribersChanged)), Effect.forever, Effect.interruptible, Effect.forkScoped)

  /** `next` waits for an observation. Only polls that begin after this call count. */
  const subscribe = Effect.fnUntraced(function* (options: Effect.Effect<PollOptions>, urgent: boolean) {
    const subscriber = { options, urgent, polled: yield* Queue.sliding<Exit.Exit<unknown>>(1) }
    const update = (change: (all: ReadonlyArray<Subscriber>) => ReadonlyArray<Subscriber>) =>
      Effect.zipRight(Ref.update(subscribers, change), Queue.offer(subscribersChanged, undefined))
    yield* Effect.acquireRelease(
      update((all) => [...all, subscriber]),
      () => update((all) => all.filter((other) => other !== subscriber)),
    )
    // The decision is made only now, so that it cannot repeat what the subscriber has handled since the poll.
    const next = Effect.flatten(Queue.take(subscriber.polled)).pipe(
      Effect.zipRight(options),
      Effect.flatMap(tracker.observe),
    )
    return { next }
  })

  return {
    /** Polls until the scope closes. `next` gives an observation after each poll that finds something. */
    subscribe: (options: Effect.Effect<PollOptions>) => subscribe(options, false),
    /** Polls now, and then quickly until `settled` holds or `verdictTimeout` has passed. Gives the last observation. */
    until: Effect.fnUntraced(function* (options: PollOptions, settled: (observation: Observation) => boolean) {
      const { next } = yield* subscribe(Effect.succeed(options), true)
      const whileUnsettled = Schedule.identity<Observation>().pipe(
        Schedule.untilInput(settled),
        Schedule.upTo(config.verdictTimeout),
      )
      return yield* Effect.repeat(next, whileUnsettled)
    }, Effect.scoped),
  }
})

/** One fiber polls for the whole job. It serves the newest subscriber's options, and rests while there is none. */
export class Watcher extends Effect.Tag("flightsteer/Watcher")<Watcher, Effect.Effect.Success<typeof make>>() {
  static readonly make = make
}
