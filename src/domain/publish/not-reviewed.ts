/** The commit status of a head that no agent reads. */

import type { CommitState, PostedStatus } from "../item/checks.ts"
import type { Item } from "../item/item.ts"
import { jobTokenLogins, signedEntries } from "../receipt/ledger.ts"
import type { KnownFinding } from "../receipt/receipt.ts"
import { trustingNone, unverified } from "../receipt/signer.ts"
import { migrate, unsignedOn } from "../receipt/version-1.ts"
import type { Harness } from "../stage/harness.ts"
import { openFindings } from "./finding.ts"
import { describeOpen } from "./verdict.ts"

const opening = "Not reviewed"

export const saysNotReviewed = ({ description }: CommitState): boolean => description.startsWith(opening)

/** For a head that needs a review, and gets none unasked. */
export const needsCommand = ({ command }: Harness, why: string): CommitState => ({
  state: "error",
  description: `${opening}: ${why}. A maintainer can comment ${command}`,
})

export interface Exemption {
  /** Completes "Not reviewed: ". */
  readonly why: string
  readonly open: ReadonlyArray<Pick<KnownFinding, "severity">>
  /** Someone with write access pushed the head, or skipped it. */
  readonly byWriter: boolean
}

/** For a head that the settings exempt. */
export const exemptStatus = (harness: Harness, { why, open, byWriter }: Exemption): CommitState => {
  if (open.length > 0) return { state: "failure", description: `${opening}: ${why}. ${describeOpen(open)}` }
  return byWriter ? { state: "success", description: `${opening}: ${why}` } : needsCommand(harness, why)
}

/** A merge queue's commit is green only if the pull request's own head is. */
export const queueStatus = (item: number, own: CommitState | undefined): CommitState =>
  own?.state === "success"
    ? { state: "success", description: `${opening} again in the merge queue: #${item} passed` }
    : { state: "failure", description: `${opening}: #${item} has not passed on its own head` }

/**
 * The open findings, for Route, which has no key to verify a receipt. It believes any receipt that reports a finding.
 * If a later one reports none, the commit status of that one's head, `unlessClearedAt`, must say so too.
 */
export const reportedFindings = (harness: Harness, item: Item) => {
  const writtenAt = (id: number | undefined, place: string) => {
    const post = (place === "review" ? item.reviews : item.comments).find((one) => one.id === id)
    return (place === "status" ? post?.edit?.at : undefined) ?? post?.createdAt ?? 0
  }
  const results = [
    ...migrate(item, unsignedOn(item, harness, jobTokenLogins, trustingNone)),
    ...signedEntries(item, harness, unverified),
  ]
    .flatMap(({ receipt: { covers }, post, place }) =>
      covers ? [{ head: covers.state.head, open: openFindings(item, covers), at: writtenAt(post?.id, place) }] : [],
    )
    .toSorted((a, b) => a.at - b.at)
  const [report, newest] = [results.findLast(({ open }) => open.length > 0), results.at(-1)]
  return {
    open: report?.open ?? [],
    unlessClearedAt: report === undefined || report === newest ? undefined : newest?.head,
    isClearedBy: ({ state, description, at }: PostedStatus) =>
      state === "success" && description.includes(describeOpen([])) && at >= (report?.at ?? 0),
  }
}
