/** What follows from a result's findings: the commit status, and whether a review approves or blocks. */

import type { CommitState } from "../item/checks.ts"
import type { Item } from "../item/item.ts"
import { type Action, type Covers, type KnownFinding, severities } from "../receipt/receipt.ts"
import { type Harness, hasFindings } from "../stage/harness.ts"
import { counted } from "../text/words.ts"
import { isGraver, openFindings } from "./finding.ts"

/** The findings decide whether changes are needed. The model's choice can only withhold an approval. */
export const verdictOf = ({ review }: Harness, covers: Covers, item: Item): Action => {
  const { failOn } = review
  const chosen = covers.action ?? "comment"
  if (failOn === "never") return chosen
  if (openFindings(item, covers).some(({ severity }) => !isGraver(failOn, severity))) return "request-changes"
  return chosen === "approve" ? "approve" : "comment"
}

/** Such as "3 open findings: 1 critical, 2 low". */
export const describeOpen = (open: ReadonlyArray<Pick<KnownFinding, "severity">>): string => {
  const counts = severities.flatMap((severity) => {
    const count = open.filter((finding) => finding.severity === severity).length
    return count === 0 ? [] : `${count} ${severity}`
  })
  return open.length === 0 ? "No open findings" : `${counted(open.length, "open finding")}: ${counts.join(", ")}`
}

const statusOfResult = (harness: Harness, covers: Covers, item: Item): CommitState => {
  // A status is on a commit, and would pass for current under any base.
  if (covers.state.base !== item.pull?.base)
    return { state: "error", description: "The result is for another base branch" }
  const { failOn, block } = harness.review
  const parts = [
    ...(covers.partial ? ["Cut short"] : []),
    hasFindings(harness) ? describeOpen(openFindings(item, covers)) : "Done",
    ...(covers.omitted ? [`${counted(covers.omitted, "changed file")} left out`] : []),
  ]
  const fails = verdictOf(harness, covers, item) === "request-changes" && (failOn !== "never" || block)
  return { state: covers.partial ? "error" : fails ? "failure" : "success", description: parts.join(". ") }
}

/** How a job's work on a head ended. */
export type Ending = "published" | "stopped" | "failed" | "cancelled"

const withoutResult: Record<Ending, string> = {
  published: "There is no result for this commit",
  stopped: "Stopped before there was a result",
  failed: "The run failed",
  cancelled: "The run was cancelled",
}

/** The status that a head gets when work on it ends. `covers` is the newest result's. */
export const statusAfter = (
  ending: Ending,
  head: string,
  harness: Harness,
  covers: Covers | undefined,
  item: Item,
): CommitState => {
  const isCurrent = head === item.pull?.head
  const resultStands = ending === "published" || ending === "stopped" || !isCurrent
  if (covers?.state.head === head && resultStands) return statusOfResult(harness, covers, item)
  return { state: "error", description: isCurrent ? withoutResult[ending] : "A newer commit replaced this one" }
}
