import { Data, Duration, Effect, Fiber, Stream } from "effect"
import { Unverified } from "../../domain/decide/reconcile.ts"
import { isStop, type Observation } from "../../domain/decide/waiting.ts"
import type { Handled } from "../../domain/receipt/ledger.ts"
import { PollConfig } from "../../services/follow-ups.ts"
import { ItemTracker, type PollOptions } from "./item-tracker.ts"
import { observationsOf } from "./observations.ts"
import { busyFirstPoll, Watcher } from "./watcher.ts"

/** The item was closed, or someone asked for a stop. */
export class Halted extends Data.TaggedError("Halted") {}

export const failIfHalted = (observation: Observation): Effect.Effect<Observation, Halted> =>
  observation.decision._tag === "Halt" ? new Halted() : Effect.succeed(observation)

const stopsOnly = (handled: Handled): PollOptions => ({ handled, audience: "new", waitFor: isStop })

/** Interrupts the work as soon as the item is closed or Route accepts a `/fs-cancel`. */
export const unlessHalted = (handled: Handled) =>
  Effect.fnUntraced(function* <A, E, R>(work: Effect.Effect<A, E, R>) {
    const stops = Stream.runForEach(observationsOf(yield* Watcher, Effect.succeed(stopsOnly(handled))), failIfHalted)
    // An interrupted race does not wait for its sides to end. The scope does, so the agent is gone before a receipt is written.
    const working = yield* Effect.forkScoped(work)
    return yield* Effect.raceFirst(Fiber.join(working), Effect.zipRight(stops, Effect.never))
  }, Effect.scoped)

/** Before an agent is paid: waits for the verdict on any `/fs-cancel` that was posted while the job got ready. */
export const awaitStops = Effect.fnUntraced(function* (handled: Handled) {
  const tracker = yield* ItemTracker
  const { quickInterval, verdictTimeout } = yield* PollConfig
  const isRecent = Duration.lessThan(yield* tracker.age, quickInterval) || (yield* tracker.mayReuse(busyFirstPoll))
  const read = isRecent ? Effect.void : Effect.ignore(tracker.read)
  const settled = Watcher.until(
    stopsOnly(handled),
    ({ decision, awaited }) => decision._tag === "Halt" || awaited.length === 0,
  )
  // A spent rate limit must not hold the agent up. The watcher goes on looking while it works.
  yield* Effect.timeoutOption(Effect.flatMap(Effect.zipRight(read, settled), failIfHalted), verdictTimeout)
})

/** Reads the item once more, makes one attempt at the verdicts on its commands, and fails if the job is to stop. */
export const snapshotUnlessHalted = Effect.fnUntraced(function* (handled: Handled) {
  // The turn's end has just read it.
  if (!(yield* ItemTracker.mayReuse("5 seconds"))) yield* ItemTracker.read
  const observation = yield* Watcher.until({ handled, audience: "new", waitFor: Unverified.$is("Command") }, () => true)
  return (yield* failIfHalted(observation)).snapshot
})
