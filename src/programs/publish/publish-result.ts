import { Array as Arr, Effect } from "effect"
import type { Instruction } from "../../domain/agent/answers.ts"
import { answerTo, instructionsIn, isAnswered } from "../../domain/agent/answers.ts"
import type { Coverage } from "../../domain/agent/delivery.ts"
import type { Results } from "../../domain/agent/result.ts"
import { withoutRequests } from "../../domain/decide/reconcile.ts"
import { fateOf, finalFates, openRequests, type Request, type Snapshot } from "../../domain/decide/request.ts"
import { linkTo } from "../../domain/decide/request-ref.ts"
import { carriedTo } from "../../domain/decide/start.ts"
import { isStale, labelsDigest } from "../../domain/item/state.ts"
import { threadAnswers } from "../../domain/publish/thread-answers.ts"
import type { Handled } from "../../domain/receipt/ledger.ts"
import { Covers } from "../../domain/receipt/receipt.ts"
import { canCommit } from "../../domain/stage/harness.ts"
import type { PublicationKind } from "../../domain/stage/publication-kinds.ts"
import { linksOf } from "../../domain/text/links.ts"
import type { Output } from "../agent/collect-result.ts"
import { annotate } from "../annotate.ts"
import { CurrentJob } from "../job/current-job.ts"
import { ItemTracker } from "../job/item-tracker.ts"
import { Receipts } from "../job/receipts.ts"
import { StatusComment } from "../job/status-comment.ts"
import { snapshotUnlessHalted } from "../job/stops.ts"
import { afterPublish } from "./after-publish.ts"
import { commentPublisher } from "./comment.ts"
import { commitPublisher } from "./commit.ts"
import { applyLabels } from "./labels.ts"
import type { Publication, Publisher } from "./publisher.ts"
import { pullRequestPublisher } from "./pull-request.ts"
import { reviewPublisher } from "./review.ts"
import { answerFirst } from "./thread-results.ts"

const publishers: { readonly [Kind in PublicationKind]: Publisher<Kind> } = {
  comment: commentPublisher,
  review: reviewPublisher,
  commit: commitPublisher,
  "pull-request": pullRequestPublisher,
}

const publishAs = <Kind extends PublicationKind>(kind: Kind, publication: Publication<Results[Kind]>) =>
  publishers[kind].publish(publication)

/** What a job's last publication records besides its own answers. */
const closingParts = (snapshot: Snapshot, handled: Handled) => ({
  fates: finalFates(handled, snapshot, "failed"),
  refused: [...snapshot.refused, ...openRequests(handled, snapshot).ignored],
  consumed: [...handled.runs],
})

/** A request that was just answered in its thread has its fate already. */
const draftReceipt = Effect.fnUntraced(function* (
  snapshot: Snapshot,
  handled: Handled,
  answered: ReadonlyArray<Request>,
  covers: Covers,
) {
  const recorded = (yield* Receipts.ledger).handled.requests
  const fates = answered.map((request) => fateOf(request, "answered")).filter(({ request }) => !recorded.has(request))
  const closing = closingParts(snapshot, handled)
  return yield* Receipts.draft({ ...closing, fates: [...fates, ...closing.fates], covers })
})

/** Lets the last result stand for another head. Nothing is posted: the receipt goes into the status comment. */
export const renewResult = Effect.fn("renewResult")(function* (
  handled: Handled,
  covers: Covers,
  answered: ReadonlyArray<Request> = [],
) {
  const receipt = yield* draftReceipt(yield* snapshotUnlessHalted(handled), handled, answered, covers)
  yield* afterPublish({ receipt, place: "status", post: undefined, finished: false })
})

/** Publishes an agent's result with its receipt. A request that it does not answer is left to its own job, or fails. */
export const publishResult = Effect.fn("publishResult")(function* (
  coverage: Coverage,
  { result, change }: Output,
  drafted: Covers,
) {
  const { harness, job } = yield* CurrentJob
  const receipts = yield* Receipts
  const instructions = instructionsIn(harness, coverage.requests).map((one) => ({
    ...one,
    text: answerTo(one, result.answers),
  }))
  const [answers, missed] = Arr.partition(instructions, (one) => !isAnswered(one, result.answers))
  const unanswered = missed.map(({ request }) => request)
  const handled = withoutRequests(coverage.handled, unanswered)
  const snapshot = yield* snapshotUnlessHalted(handled)
  const { item } = snapshot
  const links = linksOf(job.url, harness.linkHosts)
  for (const { ref, by } of unanswered) yield* StatusComment.step(`The result holds no answer to ${linkTo(ref, by)}.`)

  // A stage that commits answers in the threads only after its push.
  const inThreads = threadAnswers(harness, item, coverage.requests, result, links)
  const replied = canCommit(harness)
    ? "later"
    : yield* answerFirst(coverage, { item, result, links, inThreads }, closingParts(snapshot, handled))
  if (replied === "alone") return
  const answered = coverage.requests.filter((one) => !unanswered.includes(one))
  const { shownDiff, coveredDiff } = coverage
  const { covers: last } = yield* receipts.ledger
  if (replied === "rebased" && last && coveredDiff)
    return yield* renewResult(handled, carriedTo(last, drafted.state, coveredDiff), answered)
  const isShown = ({ request }: Instruction) =>
    replied === "answered" && inThreads.some((one) => one.request === request)

  // Our own change of labels must not look like news to the next job.
  const covers = {
    ...drafted,
    state: { ...drafted.state, labels: labelsDigest(yield* applyLabels(coverage.item, result)) },
  }
  const receipt = yield* draftReceipt(snapshot, handled, answered, covers)
  const stale = isStale(covers.state, item)
  yield* annotate({ publish: result.kind, stale })

  const header = {
    receipt,
    signer: receipts.signer,
    answers: answers.filter((one) => one.text !== "" && !isShown(one)),
    inThreads,
    onlyInThreads: inThreads.length === coverage.requests.length,
    command: harness.command,
    links,
    stale,
  }
  const published = yield* publishAs(result.kind, { ...header, item, handled, result, shownDiff, coveredDiff, change })
  const entry = { ...published, finished: false }
  yield* receipts.remember(entry)
  // The item may have moved while the result was being published.
  yield* ItemTracker.read
  yield* afterPublish(entry)
})
