import type { Results } from "../agent/result.ts"
import type { Diff } from "../item/diff.ts"
import type { Item } from "../item/item.ts"
import { isOwnPull } from "../item/own-branch.ts"
import { encodeJson } from "../receipt/markers.ts"
import { titleOf } from "../receipt/posted-findings.ts"
import { Covers, KnownFinding, Receipt } from "../receipt/receipt.ts"
import type { Harness } from "../stage/harness.ts"
import { digestOf } from "../text/digest.ts"
import { escapeMarkdown, truncateMarkdown } from "../text/markdown.ts"
import { paragraphs } from "../text/words.ts"
import { compareFindings, type EarlierFinding } from "./finding.ts"
import { renderFinding } from "./finding-text.ts"
import { bodyLimit, type Header, opening, renderAnswers } from "./publication.ts"
import { headline, howToAskForFix, renderEarlier } from "./review-summary.ts"
import { type Anchor, anchorOf, isCommittable } from "./suggestion.ts"
import { verdictOf } from "./verdict.ts"

export type ReviewEvent = "COMMENT" | "APPROVE" | "REQUEST_CHANGES"

export interface Draft extends Header {
  readonly harness: Harness
  readonly item: Item
  readonly coveredDiff: Diff
  readonly fixCommand: string | undefined
  readonly result: Results["review"]
  readonly earlier: ReadonlyArray<EarlierFinding>
}

const summaryLimit = 16_000

/** For the lines that are written only once the findings are laid out. */
const closingRoom = 400

/** Every later receipt lists these, so they are bounded. Resolved ones give way to open ones. */
const mostFindings = 100

/** Whether lines that the agent named in `shownDiff` are in one hunk of `coveredDiff`, and are the same lines there. */
export const isOnDiff = (shownDiff: Diff, coveredDiff: Diff) => {
  const [before, after] = [shownDiff, coveredDiff].map(
    ({ files }) => new Map(files.map(({ path, lines }) => [path, lines])),
  )
  return ({ path, line, startLine = line }: Anchor): boolean => {
    const ranges = after?.get(path) ?? []
    return (
      ranges.join() === before?.get(path)?.join() && ranges.some(([first, last]) => first <= startLine && line <= last)
    )
  }
}

/** It approves only where the harness allows it, and only after a whole reading of the head as it is. */
const eventFor = ({ harness, item, stale }: Draft, covers: Covers | undefined): ReviewEvent => {
  const verdict = covers && verdictOf(harness, covers, item)
  if (verdict === "request-changes" && harness.review.block) return "REQUEST_CHANGES"
  const byStranger = (item.pull?.fork ?? true) || isOwnPull(item.pull)
  return verdict === "approve" && harness.review.approve && !stale && !byStranger && covers?.partial === false
    ? "APPROVE"
    : "COMMENT"
}

const known = ({ id, severity, file, line, title, inline, closed }: KnownFinding): KnownFinding => ({
  id,
  severity,
  file,
  line,
  title,
  inline,
  closed,
})

/**
 * Lays out a review: the gravest findings inline where `fits` allows, and the others in the body while it has room.
 * The receipt that it gives lists the findings that stand afterwards.
 */
export const renderReview = (draft: Draft, fits: (anchor: Anchor) => boolean) => {
  const { result, harness, item, links, fixCommand } = draft
  const { covers } = draft.receipt
  const compared = compareFindings(draft.earlier, result)
  const { fresh, open, resolved, fixed } = compared
  const receiptWith = (added: ReadonlyArray<KnownFinding>, left: number): Receipt => {
    const findings = [...resolved, ...open, ...added].slice(-mostFindings).map(known)
    return {
      ...draft.receipt,
      fixed: fixed.length === 0 ? undefined : fixed.map(({ id }) => id),
      covers: covers && { ...covers, partial: covers.partial || left > 0, action: result.action, findings },
    }
  }
  const openingWith = (receipt: Receipt) =>
    opening({ ...draft, receipt }, receipt.covers && headline(harness, receipt.covers, item, draft.stale))

  const available = bodyLimit - openingWith(receiptWith([], 1)).length - closingRoom
  const summary = truncateMarkdown(
    paragraphs(
      truncateMarkdown(escapeMarkdown(result.body, links), summaryLimit),
      renderAnswers(draft),
      renderEarlier(item, links, compared),
    ),
    available,
  )
  const comments: Array<Anchor & { readonly body: string }> = []
  const inBody: Array<string> = []
  const added: Array<KnownFinding> = []
  let room = available - summary.length
  for (const finding of fresh.slice(0, Math.max(0, mostFindings - open.length))) {
    const { file, line, severity, description } = finding
    // With the job in it, a fault that is posted anew never takes the id of a thread that is already resolved.
    const id = digestOf([draft.receipt.id, file, line, description]).slice(0, 10)
    const whole = comments.length < harness.review.maxInlineComments ? anchorOf(finding) : undefined
    const anchor = whole && [whole, { ...whole, startLine: undefined }].find(fits)
    const entry = { id, severity, file: file.slice(0, 200), line, title: titleOf(description), inline: !!anchor }
    const body = renderFinding(
      id,
      finding,
      links,
      anchor !== undefined && isCommittable(finding, anchor, draft.coveredDiff),
    )
    room -= encodeJson(entry).length + 1 + (anchor ? 0 : body.length + 2)
    if (room < 0) break
    added.push(entry)
    if (anchor) comments.push({ ...anchor, body })
    else inBody.push(body)
  }

  const left = fresh.length - added.length
  const receipt = receiptWith(added, left)
  const canFix = fixCommand !== undefined && item.pull?.fork === false && open.length + added.length > 0
  const body = paragraphs(
    openingWith(receipt),
    summary,
    left > 0 && `${left} more findings did not fit in this review. They are in \`result.json\`, in the run's artifact.`,
    canFix && howToAskForFix(fixCommand),
    ...inBody,
  )
  return { receipt, body, comments, event: eventFor(draft, receipt.covers) }
}
