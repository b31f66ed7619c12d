import { Clock, Effect } from "effect"
import { causesOf, describeUnverified, type Halt, type Update } from "../../domain/decide/reconcile.ts"
import { lastChance, openRequests, type Snapshot } from "../../domain/decide/request.ts"
import { stopsUnusedStage } from "../../domain/decide/unused-stage.ts"
import { mayProceed } from "../../domain/decide/waiting.ts"
import { rateLimits } from "../../services/forge.ts"
import { finishEarlierPublication } from "../publish/after-publish.ts"
import { AgentMetrics } from "./agent-metrics.ts"
import { serveDismissals } from "./dismiss.ts"
import { awaitRateLimit } from "./rate-reserve.ts"
import { Receipts } from "./receipts.ts"
import { StatusComment } from "./status-comment.ts"
import { Watcher } from "./watcher.ts"

export type Outcome = "worked" | "skipped" | "stopped"

/** An update that a job must answer. */
export interface Task {
  readonly snapshot: Snapshot
  readonly update: Update
  /** When the stage's time began to run. */
  readonly startedAt: number
}

/** Answers a task and posts its receipt. After `stopped` there is no receipt yet, and the job decides again. */
export type HandleUpdate<E, R> = (task: Task) => Effect.Effect<Outcome, E, R>

const decide = Effect.gen(function* () {
  const { handled } = yield* Receipts.ledger
  const observation = yield* Watcher.until({ handled, audience: "new", waitFor: () => true }, mayProceed)
  yield* serveDismissals(observation.snapshot)
  return observation
})

interface Closing {
  readonly halt?: Halt
  /** Write only if there is a fate to add. */
  readonly onlyForFates?: boolean
}

/** Records what ends without a result, and mends what a killed job left. With neither to do, it writes nothing. */
export const postClosingReceipt = Effect.fnUntraced(function* (
  snapshot: Snapshot,
  { halt, onlyForFates }: Closing = {},
) {
  const { closed, ignored } = openRequests((yield* Receipts.ledger).handled, snapshot)
  const agentRan = (yield* AgentMetrics.current).iterations > 0
  const unfinished = (yield* Receipts.pending).length > 0 || (yield* StatusComment.saysWorking)
  const mustWrite = closed.length > 0 || (!onlyForFates && (agentRan || unfinished))
  if (!mustWrite) return
  const consumed = halt?.runs.map(({ runId }) => runId)
  const hasFailed = unfinished || closed.some(({ fate }) => fate === "failed")
  const left = hasFailed ? "an earlier run ended without a result" : "nothing is left to do"
  yield* StatusComment.end({
    ending: halt === undefined ? "failed" : "stopped",
    outcome: halt === undefined ? left : `${halt.reason}${agentRan ? "" : ", with no agent running"}`,
    receipt: yield* Receipts.draft({
      fates: closed,
      refused: [...snapshot.refused, ...ignored],
      consumed,
      stop: halt?.stop,
    }),
  })
})

/** Decides what the job has to do, and has `handleUpdate` do it. Nothing else here needs a checkout, a sandbox or a CLI. */
export const runJob = Effect.fnUntraced(function* <E, R>(handleUpdate: HandleUpdate<E, R>) {
  yield* finishEarlierPublication
  let observation = yield* decide
  if (observation.decision._tag === "Update" && (yield* awaitRateLimit)) observation = yield* decide
  const startedAt = yield* Clock.currentTimeMillis
  let outcome: Outcome = "skipped"
  for (let halted = false; ; observation = yield* decide) {
    const { snapshot, decision } = observation
    if (decision._tag === "Halt") {
      yield* Effect.logInfo(`Stopping: ${decision.reason}.`)
      // A bare `/fs-cancel` reaches every stage, and must not make each of them post a comment.
      if (stopsUnusedStage(yield* Receipts.ledger, snapshot)) return outcome
      yield* postClosingReceipt(snapshot, { halt: decision })
      if (!snapshot.item.open) return outcome
      halted = true
    } else if (decision._tag === "Update") {
      // What came after a stop is left to its own job, if it still has one.
      if (halted && !causesOf(decision).some((cause) => lastChance(snapshot, cause) === "ours")) return outcome
      yield* (yield* rateLimits).takeTurn("first")
      outcome = yield* handleUpdate({ snapshot, update: decision, startedAt })
      if (outcome !== "stopped") return outcome
    } else {
      const unverified = decision._tag === "Waiting" ? decision.unverified.map(describeUnverified).join(", ") : ""
      yield* Effect.logInfo(`Nothing is left to do${unverified && `: no accepted run stands behind ${unverified}`}.`)
      // After a stop, the status comment goes on saying so, unless there is a fate to add.
      yield* postClosingReceipt(snapshot, { onlyForFates: halted })
      return outcome
    }
  }
})
