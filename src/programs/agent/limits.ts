import { Clock, Effect } from "effect"
import { type Cap, capReached, nearCap, shareOf } from "../../domain/agent/budget.ts"
import { Addition, expectedCoverage } from "../../domain/agent/delivery.ts"
import { renderWrapUp } from "../../domain/prompt/brief.ts"
import { Steerer } from "../../services/steerer.ts"
import { AgentMetrics } from "../job/agent-metrics.ts"
import { StatusComment } from "../job/status-comment.ts"
import { AgentFailed } from "./agent-failed.ts"
import { places } from "./messages.ts"
import { AgentSession } from "./session.ts"

export interface Limits {
  readonly deadline: number
  readonly cap: Cap
}

export const millisLeft = ({ deadline }: Limits) => Effect.map(Clock.currentTimeMillis, (time) => deadline - time)

/** Asks a working agent, once, to write what it has. The status says so only when the agent has the message. */
const askToWrapUp = Effect.fnUntraced(function* (limit: string) {
  const session = yield* AgentSession
  const delivery = yield* session.delivery
  const { partial, shownDiff } = expectedCoverage(delivery)
  const { steering } = yield* Steerer
  if (partial || delivery.phase._tag !== "Working" || steering === "none" || steering === "between-turns") return
  yield* session.send({
    message: { id: "wrap-up", text: renderWrapUp(yield* places, shownDiff?.head, limit) },
    adds: Addition.WrapUp(),
    onConsumed: (yield* StatusComment).step(`Near the ${limit}: asked the agent to write what it has.`),
  })
})

/** Near the spending cap it asks the agent to wrap up, and at the cap it fails. */
export const checkBudget = Effect.fnUntraced(function* (limits: Limits) {
  const share = shareOf(limits.cap, (yield* AgentMetrics.current).usage)
  if (share < nearCap) return
  // The cost of a turn's last reply is known just before the turn ends, and a finished turn is paid for already.
  yield* Effect.sleep("1 second")
  if ((yield* (yield* AgentSession).delivery).phase._tag !== "Working") return
  if (share < 1) return yield* askToWrapUp("spending cap")
  return yield* new AgentFailed({ reason: "spending-cap", message: capReached })
})

/** The time at which to ask for a wrap-up: two minutes before the deadline, or with a fifth of the time left. */
export const wrapUpTime = (limits: Limits) =>
  Effect.map(millisLeft(limits), (left) => limits.deadline - Math.min(120_000, left / 5))

export const wrapUpAt = (time: number) =>
  Effect.flatMap(Clock.currentTimeMillis, (now) => Effect.delay(askToWrapUp("time limit"), Math.max(0, time - now)))
