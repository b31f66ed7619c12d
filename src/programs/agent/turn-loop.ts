import { Data, Effect, Either } from "effect"
import { Addition, type Coverage, isAwaiting } from "../../domain/agent/delivery.ts"
import type { Audience } from "../../domain/decide/reconcile.ts"
import { renderRetry } from "../../domain/prompt/brief.ts"
import type { HookContext } from "../../services/hooks.ts"
import { AgentMetrics } from "../job/agent-metrics.ts"
import { CurrentJob } from "../job/current-job.ts"
import { collectResult, type Output } from "./collect-result.ts"
import { checkBudget, type Limits, wrapUpAt, wrapUpTime } from "./limits.ts"
import { places } from "./messages.ts"
import { AgentSession } from "./session.ts"
import { makeSteering } from "./steering.ts"

/**
 * Where the loop is. `iteration` counts the tries at a valid result. `version` is the delivery's when the turn ended: if
 * it has gone up since, the agent has another message, and the loop goes back to `Working`.
 */
type TurnState = Data.TaggedEnum<{
  /** The agent works, and updates are sent to it. */
  Working: { readonly iteration: number }
  /** The turn has ended, and its result is read and checked. */
  Checking: { readonly iteration: number; readonly version: number; readonly coverage: Coverage }
  /** The result is valid, and the item is read once more for an update that it would miss. */
  Confirming: { readonly iteration: number; readonly version: number; readonly output: Output }
  Done: { readonly iteration: number; readonly output: Output; readonly coverage: Coverage }
}>
const TurnState = Data.taggedEnum<TurnState>()
type At<Tag extends TurnState["_tag"]> = Data.TaggedEnum.Value<TurnState, Tag>

/** The main loop: follows the agent and steers it, until it is idle with a valid result and no update is waiting. */
export const runTurns = Effect.fn("runTurns")(function* (audience: Audience, limits: Limits, hook: HookContext) {
  const { harness } = yield* CurrentJob
  const session = yield* AgentSession
  const metrics = yield* AgentMetrics
  const steering = yield* makeSteering(audience, limits)
  const wrapUp = wrapUpAt(yield* wrapUpTime(limits))

  const work = Effect.fnUntraced(function* ({ iteration }: At<"Working">) {
    yield* metrics.record({ _tag: "Tried", iteration })
    yield* session
      .untilIdle(checkBudget(limits))
      .pipe(Effect.raceFirst(steering.run), Effect.raceFirst(Effect.zipRight(wrapUp, Effect.never)))
    const delivery = yield* session.delivery
    // A steer can be sent in the instant in which the turn ends.
    if (delivery.phase._tag !== "Idle" || isAwaiting(delivery)) return TurnState.Working({ iteration })
    return TurnState.Checking({ iteration, version: delivery.version, coverage: delivery.coverage })
  })

  const check = Effect.fnUntraced(function* ({ iteration, version, coverage }: At<"Checking">) {
    const output = yield* collectResult(coverage, hook, iteration).pipe(
      Effect.map(Either.right),
      Effect.catchTag("InvalidResult", (invalid) => Effect.succeed(Either.left(invalid))),
    )
    if (Either.isRight(output)) return TurnState.Confirming({ iteration, version, output: output.right })
    if ((yield* session.delivery).version !== version) return TurnState.Working({ iteration })
    if (iteration >= harness.validation.maxIterations) return yield* output.left
    yield* Effect.logWarning(`Sending the result back: ${output.left.message}`)
    const text = renderRetry(yield* places, coverage.shownDiff?.head, output.left.message)
    yield* session.send({ message: { id: `retry-${iteration + 1}`, text }, adds: Addition.Nothing() })
    return TurnState.Working({ iteration: iteration + 1 })
  })

  const confirm = Effect.fnUntraced(function* ({ iteration, version, output }: At<"Confirming">) {
    const hadUpdate = yield* steering.checkOnceMore
    const delivery = yield* session.delivery
    if (hadUpdate || delivery.version !== version) return TurnState.Working({ iteration })
    return TurnState.Done({ iteration, output, coverage: delivery.coverage })
  })

  let state: TurnState = TurnState.Working({ iteration: 1 })
  while (state._tag !== "Done") {
    yield* Effect.logDebug(`Turn loop: ${state._tag}, try ${state.iteration}.`)
    if (state._tag === "Working") state = yield* work(state)
    else if (state._tag === "Checking") state = yield* check(state)
    else state = yield* confirm(state)
  }
  return { ...state.output, iteration: state.iteration, coverage: state.coverage }
})
