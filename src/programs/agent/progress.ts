import { Duration, Effect, Schedule } from "effect"
import { describeActivity } from "../../domain/agent/activity.ts"
import { describeCost } from "../../domain/receipt/receipt.ts"
import { counted } from "../../domain/text/words.ts"
import { AgentMetrics } from "../job/agent-metrics.ts"
import { StatusComment } from "../job/status-comment.ts"
import { AgentSession } from "./session.ts"

const interval = Duration.minutes(3)

const report = Effect.gen(function* () {
  const { lastCall, toolCalls } = yield* AgentMetrics.current
  const cost = yield* AgentMetrics.jobCost
  const { coveredDiff } = (yield* (yield* AgentSession).delivery).coverage
  const sofar = [
    ...(cost.tokens > 0 ? [describeCost(cost)] : []),
    ...(toolCalls > 0 ? [counted(toolCalls, "tool call")] : []),
  ]
  const activity = describeActivity(lastCall, coveredDiff?.files.map(({ path }) => path) ?? [])
  yield* StatusComment.progress(`The agent is ${activity}.${sofar.length > 0 ? ` So far: ${sofar.join(", ")}.` : ""}`)
})

/** Keeps the status comment current until it is interrupted. The comment's receipt then has a killed job's cost too. */
export const reportProgress = Effect.schedule(report, Schedule.spaced(interval))
