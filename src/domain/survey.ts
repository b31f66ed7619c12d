import type { Shown } from "./ledger.ts"
import { commentOf } from "./provenance.ts"
import { Doubt } from "./reconcile.ts"
import { keyOf, type Now } from "./request.ts"
import type { Run } from "./run.ts"
import { changes } from "./state.ts"

/** Whether a run could be the one that a doubt waits for. */
export const explains = (run: Run, doubt: Doubt): boolean =>
  Doubt.$is("Command")(doubt) ? commentOf(run) === doubt.comment.id : run.event !== "issue_comment"

/** Which of an item's runs are worth the request that a verdict costs. */
export const worthJudging = (shown: Shown, now: Now, doubts: ReadonlyArray<Doubt>): ((run: Run) => boolean) => {
  const intact = new Set(now.item.comments.filter(({ edit }) => edit === undefined).map(({ id }) => id))
  const differs = changes(shown.state, now.item).length > 0
  // Whether an evicted request has had its last chance depends on every job that may have died since.
  const inheriting = now.accepted.some((followUp) => {
    const key = keyOf(followUp)
    return followUp.evictedAt !== undefined && key !== undefined && !shown.requests.has(key)
  })
  return (run) => {
    const comment = commentOf(run)
    if (comment !== undefined && doubts.some((doubt) => explains(run, doubt))) return true
    // In these runs our job was not chosen, or left nothing undone.
    if (run.conclusion === "success" || run.conclusion === "skipped" || run.attemptedAt < now.since) return false
    if (run.attempt > 1 && !shown.requests.has(`${run.id}.${run.attempt}`)) return true
    if (run.id === now.own?.runId) return false
    if (inheriting) return true
    if (comment === undefined) return differs && !shown.runs.has(run.id)
    return !intact.has(comment) && !shown.requests.has(`${comment}`) && !shown.refused.has(comment)
  }
}
