import { Effect } from "effect"
import { causesOf, type Update } from "../../domain/decide/reconcile.ts"
import { pathsOf } from "../../domain/item/diff.ts"
import { isBot } from "../../domain/item/item.ts"
import { isStale } from "../../domain/item/state.ts"
import { openFindings } from "../../domain/publish/finding.ts"
import { exemptStatus } from "../../domain/publish/not-reviewed.ts"
import { setsStatus } from "../../domain/stage/harness.ts"
import { matcher } from "../../domain/text/path-patterns.ts"
import { mayWrite } from "../unreviewed-heads.ts"
import { CurrentJob } from "./current-job.ts"
import { setStatus } from "./head-status.ts"
import { diffOf } from "./open-checkout.ts"
import { Receipts } from "./receipts.ts"
import { postClosingReceipt, type Task } from "./run-job.ts"

/** Whether someone with write access pushed the head. Whoever else set off the run of a fork's head did not push it. */
const isPushedByWriter = (update: Update) => {
  const { author, pull } = update.item
  const fork = pull?.fork !== false
  const logins = new Set([author, ...causesOf(update).map(({ actor }) => actor)])
  return (fork ? Effect.every : Effect.exists)(logins, (login: string) => mayWrite({ login, bot: isBot(login) }, fork))
}

/** Ends a job that starts no agent, and gives its head the status that says why. */
export const skipHead = Effect.fnUntraced(function* ({ snapshot, update }: Task, head: string, why: string) {
  const { harness } = yield* CurrentJob
  const { covers } = yield* Receipts.ledger
  const open = openFindings(update.item, covers)
  yield* Effect.logInfo(`No agent is needed: ${why}.`)
  yield* postClosingReceipt(snapshot)
  // A command may have got this very diff a verdict.
  const hasVerdict = covers !== undefined && !isStale(covers.state, update.item)
  if (setsStatus(harness) && !hasVerdict)
    yield* setStatus(head, exemptStatus(harness, { why, open, byWriter: yield* isPushedByWriter(update) }))
})

/**
 * Ends the job with no agent and no post if the diff lies outside the stage's `paths`, and says whether it did.
 * A request is always served, and so is a head with open findings, which only an agent can find fixed.
 */
export const skipOutsidePaths = Effect.fn("skipOutsidePaths")(function* (task: Task) {
  const { update } = task
  const { harness } = yield* CurrentJob
  if (harness.paths.length === 0 || update.requests.length > 0) return false
  const open = openFindings(update.item, (yield* Receipts.ledger).covers)
  const diff = yield* diffOf(update.item)
  if (diff === undefined || open.length > 0 || pathsOf(diff).some(matcher(harness.paths))) return false
  yield* skipHead(task, diff.head, "no change in this stage's paths")
  return true
})
