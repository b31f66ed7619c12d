import { Clock, Duration, Effect, Option, Ref, Stream } from "effect"
import { nearCap, shareOf, steeringFloor } from "../../domain/agent/budget.ts"
import { Addition, type Coverage, expectedCoverage } from "../../domain/agent/delivery.ts"
import { isOnlyReplies } from "../../domain/decide/answer-only.ts"
import { type Audience, causesOf, consume, describeUpdate, type Update } from "../../domain/decide/reconcile.ts"
import { isOnlyPush, isSameDiff } from "../../domain/decide/start.ts"
import { isReply, isStop, type Observation } from "../../domain/decide/waiting.ts"
import { stateOf } from "../../domain/item/state.ts"
import { firstReason } from "../../domain/text/words.ts"
import { PollConfig } from "../../services/follow-ups.ts"
import { Steerer } from "../../services/steerer.ts"
import { annotate } from "../annotate.ts"
import { AgentMetrics } from "../job/agent-metrics.ts"
import { CurrentJob } from "../job/current-job.ts"
import { ItemTracker, type PollOptions } from "../job/item-tracker.ts"
import { observationsOf } from "../job/observations.ts"
import { diffOf } from "../job/open-checkout.ts"
import { StatusComment } from "../job/status-comment.ts"
import { failIfHalted } from "../job/stops.ts"
import { Watcher } from "../job/watcher.ts"
import { type Limits, millisLeft } from "./limits.ts"
import { prepareSteer } from "./messages.ts"
import { AgentSession } from "./session.ts"

export const isSteered = Effect.gen(function* () {
  const { enabled, maxSteers } = (yield* CurrentJob).harness.steer
  return enabled && maxSteers > 0 && (yield* Steerer).steering !== "none" && !(yield* ItemTracker).blind
})

/** Turns the watcher's observations into steers. One is in flight at a time, so what was delivered never has a gap. */
export const makeSteering = Effect.fnUntraced(function* (audience: Audience, limits: Limits) {
  const { harness } = yield* CurrentJob
  const session = yield* AgentSession
  const watcher = yield* Watcher
  const status = yield* StatusComment
  const metrics = yield* AgentMetrics
  const { steering: mode } = yield* Steerer
  const allowance = yield* Ref.make({ sent: 0, counted: 0, most: (yield* isSteered) ? harness.steer.maxSteers : 0 })

  const logOnce = yield* Effect.cachedFunction((why: string) => Effect.logInfo(`No more steers, because ${why}.`))
  /** Replies to findings do not count towards `max_steers`. */
  const maySend = Effect.fnUntraced(function* (counts: boolean) {
    const { counted, most } = yield* Ref.get(allowance)
    const why = firstReason([
      [most === 0, "steering is off"],
      [counts && counted >= most, "max_steers is reached"],
      [(yield* session.delivery).abandoned.length > 0, "one was not delivered"],
      [(yield* millisLeft(limits)) < Duration.toMillis(steeringFloor), "too little of timeout_minutes is left"],
      [shareOf(limits.cap, (yield* metrics.current).usage) >= nearCap, "the spending cap is near"],
    ])
    if (why !== undefined) yield* logOnce(why)
    return why === undefined
  })

  const room = Effect.all({ forAll: maySend(true), forReplies: maySend(false) })

  /** A verdict is worth a request only if it is on a stop, or on something that can still be sent. */
  const pollOptions = Effect.zipWith(
    session.delivery,
    room,
    (delivery, { forAll, forReplies }): PollOptions => ({
      handled: expectedCoverage(delivery).handled,
      audience,
      waitFor: (one) => forAll || isStop(one) || (forReplies && isReply(one)),
    }),
  )

  const sendSteer = Effect.fn("sendSteer")(
    function* (coverage: Coverage, update: Update) {
      yield* annotate({ update: describeUpdate(update) })
      const { shownDiff } = coverage
      const moved = update.changed.includes("head") || update.changed.includes("base")
      const diff = moved ? yield* diffOf(update.item) : coverage.coveredDiff
      if (shownDiff && diff && isOnlyPush(harness, update) && isSameDiff(shownDiff, diff)) {
        const state = stateOf(update.item)
        yield* session.cover((sofar) => ({
          ...sofar,
          coveredDiff: diff,
          handled: { ...consume(sofar.handled, update.runs), state },
        }))
        return yield* status.step(`Moved on to ${describeUpdate(update)}, whose diff is the same.`, diff.head)
      }
      const number = (yield* Ref.get(allowance)).sent + 1
      const { text, before } = yield* prepareSteer(coverage, update, diff, number)
      const onConsumed = Effect.gen(function* () {
        const steer = { run: causesOf(update).at(-1)?.runId, at: yield* Clock.currentTimeMillis, mode }
        yield* metrics.record({ _tag: "Steered", steer })
        yield* status.step(
          `Passed to the running agent: ${describeUpdate(update)}.`,
          diff?.head === coverage.coveredDiff?.head ? undefined : diff?.head,
        )
      })
      const message = { id: `steer-${number}`, text }
      yield* Ref.update(allowance, (last) => ({
        ...last,
        sent: number,
        counted: last.counted + (isOnlyReplies(update) ? 0 : 1),
      })).pipe(
        Effect.zipRight(session.send({ message, adds: Addition.Update({ update, diff }), before, onConsumed })),
        Effect.uninterruptible,
      )
    },
    Effect.catchAll(({ message }) =>
      Effect.zipRight(
        Effect.logWarning(`Going on unsteered: ${message}`),
        Ref.update(allowance, (last) => ({ ...last, most: 0 })),
      ),
    ),
  )

  const act = Effect.fnUntraced(function* (observation: Observation) {
    const { decision } = yield* failIfHalted(observation)
    const { coverage, queued } = yield* session.delivery
    if (queued.length > 0) return
    if (decision._tag === "Nothing")
      yield* session.cover((sofar) => ({ ...sofar, handled: consume(sofar.handled, decision.runs) }))
    if (decision._tag === "Update" && (yield* maySend(!isOnlyReplies(decision)))) yield* sendSteer(coverage, decision)
  })

  return {
    /** Steers the agent until it is interrupted. */
    run: Effect.zipRight(Stream.runForEach(observationsOf(watcher, pollOptions), act), Effect.never),

    /** At a turn's end: reads the item, waits for any missing verdict, and says whether there was an update to take. */
    checkOnceMore: Effect.gen(function* () {
      const { forAll, forReplies } = yield* room
      const isNews = ({ decision }: Observation) =>
        decision._tag === "Halt" || (decision._tag === "Update" && (forAll || (forReplies && isOnlyReplies(decision))))
      const options = yield* pollOptions
      const timeout = Math.min(
        Duration.toMillis((yield* PollConfig).verdictTimeout),
        (yield* millisLeft(limits)) - 1000,
      )
      const last = yield* Effect.ignore(ItemTracker.read).pipe(
        Effect.zipRight(
          watcher.until(options, (observation) => isNews(observation) || observation.awaited.length === 0),
        ),
        Effect.timeoutOption(Math.max(0, timeout)),
      )
      if (Option.isSome(last)) yield* act(last.value)
      return Option.exists(last, isNews)
    }),
  }
})
