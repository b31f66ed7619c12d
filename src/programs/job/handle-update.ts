import { Clock, Duration, Effect, Option } from "effect"
import { capFor, isSpent } from "../../domain/agent/budget.ts"
import { runVariables } from "../../domain/agent/env.ts"
import { isAnswerOnly } from "../../domain/decide/answer-only.ts"
import { advance, consume, describeUpdate, type Update } from "../../domain/decide/reconcile.ts"
import { fateOf, finalFates } from "../../domain/decide/request.ts"
import { carriedTo, isSameDiff, mayCarryOver } from "../../domain/decide/start.ts"
import { shortSha, stateOf } from "../../domain/item/state.ts"
import { seenOn } from "../../domain/item/thread.ts"
import { asLine } from "../../domain/publish/status.ts"
import type { Handled } from "../../domain/receipt/ledger.ts"
import { canCommit } from "../../domain/stage/harness.ts"
import { capabilitiesOf } from "../../domain/stage/publication-kinds.ts"
import { checkOf } from "../../domain/stage/result-check.ts"
import { Credentials } from "../../services/credentials.ts"
import { Forge } from "../../services/forge.ts"
import { Hooks } from "../../services/hooks.ts"
import { Workspace } from "../../services/workspace.ts"
import { AgentFailed } from "../agent/agent-failed.ts"
import { Background, readBackground } from "../agent/background.ts"
import { keepWork } from "../agent/kept-work.ts"
import { runAgent } from "../agent/run-agent.ts"
import { annotate } from "../annotate.ts"
import { publishResult, renewResult } from "../publish/publish-result.ts"
import { CurrentJob } from "./current-job.ts"
import { skipOutsidePaths } from "./exempt-head.ts"
import { addPending } from "./head-status.ts"
import { beginIssueWork, IssueWork } from "./issue-work.ts"
import { skipEmptyPatch } from "./nothing-to-read.ts"
import { diffOf, OpenCheckout } from "./open-checkout.ts"
import { Receipts } from "./receipts.ts"
import type { Task } from "./run-job.ts"
import { StatusComment } from "./status-comment.ts"
import { unlessHalted } from "./stops.ts"

/** What publishing needs of a credential's life, after the agent has had its share. */
const credentialMargin = Duration.minutes(10)

/** Lets the last result stand for a head whose diff is the same, and says whether it could. */
const carryOver = Effect.fn("carryOver")(function* (update: Update) {
  const { harness } = yield* CurrentJob
  const { covers: last, handled } = yield* Receipts.ledger
  if (last?.state.head === undefined || !mayCarryOver(harness, last, update)) return false
  const diff = yield* diffOf(update.item)
  if (diff === undefined || !isSameDiff(last, diff)) return false

  yield* StatusComment.step(
    `No agent is needed for ${describeUpdate(update)}: its diff is the same as at ${shortSha(last.state.head)}, so that result is carried over.`,
  )
  const state = stateOf(update.item)
  yield* renewResult({ ...consume(handled, update.runs), state }, carriedTo(last, state, diff))
  return true
})

const needsNoAgent = Effect.fnUntraced(function* (task: Task) {
  return (yield* skipOutsidePaths(task)) || (yield* carryOver(task.update)) || (yield* skipEmptyPatch(task))
})

/** A `pre_script` that skips the run cancels its requests. */
const postSkipReceipt = Effect.fnUntraced(function* ({ snapshot, update }: Task, handled: Handled, reason: string) {
  const { mask } = yield* Credentials
  const fates = [
    ...update.requests.map((request) => fateOf(request, "cancelled")),
    ...finalFates(handled, snapshot, "cancelled"),
  ]
  // The last result's status must not stay green under another base.
  if (update.changed.includes("base") && !update.isFirst) yield* addPending(update.item.pull?.head)
  yield* StatusComment.end({
    ending: "stopped",
    outcome: `skipped by its pre_script. ${asLine(mask(reason))}`.trim(),
    receipt: yield* Receipts.draft({ fates, refused: [...snapshot.refused], consumed: [...handled.runs] }),
  })
})

const answerWithAgent = Effect.fnUntraced(function* (task: Task) {
  const { update, startedAt } = task
  const { harness } = yield* CurrentJob
  const hooks = yield* Hooks
  // A fault in the schema must show before an agent is paid.
  yield* checkOf(harness)
  const ledger = yield* Receipts.ledger
  const cap = capFor(harness, ledger.cost)
  if (isSpent(cap))
    return yield* new AgentFailed({
      reason: "spending-cap",
      message: "The runs here have reached their spending cap. Raise `budget.item_usd` to go on.",
    })
  const { lifetime } = yield* Credentials
  const timeout = Duration.min(Duration.minutes(harness.timeoutMinutes), Duration.subtract(lifetime, credentialMargin))
  // The brief's calls to GitHub are made here, where a wait for the rate limit takes nothing from the agent's time.
  const [waited, [labels, background]] = yield* Effect.timed(
    Effect.all([
      capabilitiesOf(harness).offersLabels ? (yield* Forge).labels : Effect.succeed([]),
      readBackground(update.item),
    ]),
  )
  const deadline = startedAt + Duration.toMillis(Duration.sum(waited, timeout))
  const env = runVariables(harness, {
    head: update.item.pull?.head,
    now: yield* Clock.currentTimeMillis,
    deadline,
    timeout,
  })
  const briefed = advance(ledger.handled, update)

  const skip = yield* unlessHalted(briefed)(hooks.before({ env, checkout: undefined }))
  if (Option.isSome(skip)) return yield* Effect.as(postSkipReceipt(task, briefed, skip.value), "skipped" as const)

  yield* StatusComment.workOn(isAnswerOnly(harness, ledger.covers, update) ? undefined : update.item.pull?.head)
  const hook = { env, checkout: (yield* OpenCheckout).folders.checkout }
  const { coverage, warm, ...output } = yield* runAgent(update, { deadline, cap, hook, labels }).pipe(
    Effect.provideService(Background, background),
    Effect.tap(({ iteration, json, change }) =>
      Effect.onError(hooks.after({ ...hook, iteration, result: json }), () => keepWork(change)),
    ),
    unlessHalted(briefed),
  )
  const { item, shownDiff, coveredDiff, partial } = coverage
  yield* publishResult(coverage, output, {
    serial: (ledger.covers?.serial ?? 0) + 1,
    state: { ...stateOf(item), head: coveredDiff?.head },
    mergeBase: coveredDiff?.mergeBase,
    fingerprint: canCommit(harness) ? undefined : coveredDiff?.fingerprint,
    omitted: shownDiff?.omitted.length || undefined,
    seen: seenOn(item),
    harness: harness.digest,
    warm,
    partial,
    findings: [],
  }).pipe(Effect.onError(() => keepWork(output.change)))
  return "worked" as const
})

/** Answers an update, with an agent if it takes one, and leaves its result and its receipt on the item. */
export const handleUpdate = Effect.fn("handleUpdate")(
  function* (task: Task) {
    const { update } = task
    yield* annotate({ update: describeUpdate(update), head: update.item.pull?.head })
    const checkout = yield* (yield* Workspace).open({ omit: (yield* CurrentJob).harness.omit })
    return yield* Effect.if(needsNoAgent(task), {
      onTrue: () => Effect.succeed("skipped" as const),
      onFalse: () => Effect.provideServiceEffect(answerWithAgent(task), IssueWork, beginIssueWork(update)),
    }).pipe(Effect.provideService(OpenCheckout, checkout))
  },
  Effect.scoped,
  Effect.catchTag("Halted", () => Effect.succeed("stopped" as const)),
)
