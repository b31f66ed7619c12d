/** How a result reaches the threads in which it was asked for. */

import { Effect } from "effect"
import { takesAnswers } from "../../domain/agent/answers.ts"
import type { Coverage } from "../../domain/agent/delivery.ts"
import type { Result } from "../../domain/agent/result.ts"
import { isAnswerOnly, isCurrent } from "../../domain/decide/answer-only.ts"
import { isStale, shortSha, stateOf } from "../../domain/item/state.ts"
import { renderComment } from "../../domain/publish/publication.ts"
import { renderReplies, type ThreadAnswer } from "../../domain/publish/replies.ts"
import {
  asReplyText,
  changesFindings,
  mainTextOf,
  threadOf,
  withFixedWithdrawn,
} from "../../domain/publish/thread-answers.ts"
import { type Harness, hasFindings } from "../../domain/stage/harness.ts"
import type { Links } from "../../domain/text/links.ts"
import { paragraphs } from "../../domain/text/words.ts"
import { CurrentJob } from "../job/current-job.ts"
import { type ReceiptParts, Receipts } from "../job/receipts.ts"
import { afterPublish } from "./after-publish.ts"
import { postComment } from "./post-once.ts"
import type { Publication } from "./publisher.ts"
import { answerInThreads, postReplies, unlessRepliesRefused } from "./replies.ts"

/** Where the replies are all that is posted, the first also holds the result's own text. A review's summary does not matter then. */
const withMainText = (harness: Harness, result: Result, answers: ReadonlyArray<ThreadAnswer>, links: Links) =>
  answers.map((answer, index) =>
    index > 0 || hasFindings(harness) || !takesAnswers(harness)
      ? answer
      : { ...answer, text: paragraphs(answer.text, asReplyText(mainTextOf(result), links)) },
  )

/**
 * For a stage that does not commit: answers in the threads, before the result is published. It gives
 *
 * - `answered` if the result is still to be published, and any answers are in their threads;
 * - `refused` if GitHub would not take the replies, so that the result must hold the answers;
 * - `alone` if the answers were all there was to publish. Their receipt holds `closing`, and the job is finished;
 * - `rebased` if they were, but the head has moved to the same diff, so that the last result must be carried over.
 */
export const answerFirst = Effect.fnUntraced(function* (
  coverage: Coverage,
  { item, result, links, inThreads }: Pick<Publication, "item" | "result" | "links" | "inThreads">,
  closing: ReceiptParts,
) {
  const { harness } = yield* CurrentJob
  const { covers: last, handled } = yield* Receipts.ledger
  const { requests } = coverage
  const runs = [...coverage.handled.runs].filter(
    (run) => !handled.runs.has(run) && !requests.some(({ followUp }) => followUp.runId === run),
  )
  const atSameHead = withFixedWithdrawn(item, result, inThreads)
  const isRebased = coverage.coveredDiff?.head !== coverage.shownDiff?.head
  const isAlone =
    isAnswerOnly(harness, last, { item: coverage.item, requests, runs }) &&
    (!isRebased || isCurrent(harness, last, coverage.item)) &&
    requests.every((request) => threadOf(item, request) !== undefined) &&
    !changesFindings(item, last, result, atSameHead)
  if (!isAlone && inThreads.length === 0) return "answered"

  const note =
    isStale(stateOf(coverage.item), item) &&
    `This is about ${shortSha(coverage.item.pull?.head ?? "")}. The pull request has changed since.`
  const entry = yield* isAlone
    ? answerInThreads(withMainText(harness, result, atSameHead, links), isRebased ? {} : closing, note)
    : answerInThreads(inThreads, {}, note)
  if (entry === undefined) return "refused"
  if (!isAlone) return "answered"
  return isRebased ? "rebased" : yield* Effect.as(afterPublish(entry), "alone" as const)
})

/** Tells of a commit in the threads that asked for it, and in a comment unless only threads did. */
export const reportCommit = Effect.fnUntraced(function* (publication: Publication, remarks: string) {
  const { harness } = yield* CurrentJob
  const { receipt, result, links, inThreads, onlyInThreads } = publication
  const comment = postComment(receipt, renderComment(publication, mainTextOf(result), remarks))
  const reply = (answers: ReadonlyArray<ThreadAnswer>, receipt: Publication["receipt"]) =>
    unlessRepliesRefused(postReplies(receipt, renderReplies(answers, { ...publication, receipt }, remarks)))
  if (inThreads.length === 0) return yield* comment
  if (onlyInThreads) return (yield* reply(withMainText(harness, result, inThreads, links), receipt)) ?? (yield* comment)
  // The comment holds every answer, so nothing is lost if the job ends before the replies.
  const posted = yield* comment
  yield* Receipts.remember({ ...posted, finished: false })
  const replied = yield* reply(inThreads, yield* Receipts.draft({}))
  if (replied !== undefined) yield* Receipts.remember(replied)
  return posted
})
