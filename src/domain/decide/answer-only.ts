import { changes, isStale } from "../item/state.ts"
import type { Covers } from "../receipt/receipt.ts"
import { canCommit, type Harness, hasFindings } from "../stage/harness.ts"
import type { Update } from "./reconcile.ts"
import { wantsFullPass } from "./request.ts"

/** An update, or all the updates of a session. `runs` are those of pushes, edits and labels. */
type Work = Pick<Update, "item" | "requests"> & { readonly runs: ReadonlyArray<unknown> }

/** Whether the last result is whole, and for the item and the settings as they are. */
export const isCurrent = (harness: Harness, last: Covers | undefined, item: Work["item"]): last is Covers =>
  last !== undefined && !last.partial && last.harness === harness.digest && !isStale(last.state, item)

/** Whether all that is asked can be answered in threads, while the last result and its status stand. */
export const isAnswerOnly = (harness: Harness, last: Covers | undefined, { item, requests, runs }: Work): boolean => {
  const isQuestion = (request: Update["requests"][number]) =>
    request.thread !== undefined && request.text !== "" && !wantsFullPass(request) && !request.followUp.rerun
  return (
    !canCommit(harness) &&
    requests.length > 0 &&
    requests.every(isQuestion) &&
    (runs.length === 0 || changes(last?.state, item).length === 0) &&
    (isCurrent(harness, last, item) || !hasFindings(harness))
  )
}

/** A steer that brings nothing but replies to findings does not count towards `max_steers`. */
export const isOnlyReplies = ({ requests, changed, runs }: Update): boolean =>
  requests.length > 0 &&
  requests.every(({ isReply }) => isReply) &&
  changed.every((aspect) => runs.length === 0 && aspect !== "head" && aspect !== "base")
