import { Array as Arr, Effect } from "effect"
import type { Results } from "../../domain/agent/result.ts"
import { earlierFindings } from "../../domain/publish/finding.ts"
import { renderComment } from "../../domain/publish/publication.ts"
import { isOnDiff, type ReviewEvent, renderReview } from "../../domain/publish/review.ts"
import type { Anchor } from "../../domain/publish/suggestion.ts"
import { Forge, ForgeError, type InlineComment, isOutage, isPermanent, retryOutage } from "../../services/forge.ts"
import { CurrentJob } from "../job/current-job.ts"
import { ItemTracker } from "../job/item-tracker.ts"
import { publishing, Receipts } from "../job/receipts.ts"
import { snapshotUnlessHalted } from "../job/stops.ts"
import { findPost, landing, postComment, postOnce } from "./post-once.ts"
import type { Publication, Published, Publisher } from "./publisher.ts"

const isRefusal = ({ reason }: ForgeError) => reason === "refused"

/** Those of the comments that GitHub would take, found by halving the ones that it refuses. */
const acceptable = (
  item: number,
  head: string,
  comments: ReadonlyArray<InlineComment>,
): Effect.Effect<ReadonlyArray<InlineComment>, ForgeError, Forge> =>
  Effect.gen(function* () {
    if (comments.length === 0) return comments
    // An outage must not cost the review. Findings that could not be tried go into its body.
    const isAccepted = yield* retryOutage((yield* Forge).wouldAccept(item, head, comments)).pipe(
      Effect.catchIf(isOutage, () => Effect.succeed(false)),
    )
    if (isAccepted) return comments
    if (comments.length === 1) return []
    return (yield* Effect.forEach(Arr.split(comments, 2), (half) => acceptable(item, head, half))).flat()
  })

/**
 * GitHub refuses a whole review over its verdict, over one line, or over a head that was force-pushed away. It does not
 * say which line, and may post the body all the same. So each is given up in turn, and what is left at last is a comment.
 */
const publishReview = Effect.fnUntraced(function* (publication: Publication<Results["review"]>) {
  const { item, shownDiff, coveredDiff, result } = publication
  if (shownDiff === undefined || coveredDiff === undefined)
    return yield* publishing(postComment(publication.receipt, renderComment(publication, result.body)))
  const { harness, fixCommand } = yield* CurrentJob
  const forge = yield* Forge
  const earlier = earlierFindings(item, (yield* Receipts.ledger).covers)
  const draft = { ...publication, harness, coveredDiff, fixCommand, earlier }
  const onDiff = isOnDiff(shownDiff, coveredDiff)
  const whole = renderReview(draft, onDiff)
  const withoutThreads = renderReview(draft, () => false)

  /** Gives nothing if GitHub refused it and posted none of it. */
  const attempt = Effect.fnUntraced(function* (event: ReviewEvent, { receipt, body, comments }: typeof whole) {
    const write = postOnce(receipt, forge.review(item.number, { head: coveredDiff.head, event, body, comments }))
    const posted = yield* Effect.either(publishing(write))
    if (posted._tag === "Right")
      return { receipt, place: "review", post: { id: posted.right, body } } satisfies Published
    if (!isRefusal(posted.left)) return yield* posted.left
    yield* Effect.logWarning(posted.left.message)
    const id = yield* Effect.delay(findPost(receipt), landing)
    if (id === undefined) return undefined
    const { threads } = yield* ItemTracker.item
    const landed = comments.filter((comment) => threads.some(({ posts }) => posts[0]?.body === comment.body))
    const mended = renderReview(draft, isAmong(landed))
    if (mended.body !== body) yield* forge.editReview(item.number, id, mended.body)
    return { receipt: mended.receipt, place: "review", post: { id, body: mended.body } } satisfies Published
  })

  const first = yield* attempt(whole.event, whole)
  if (first !== undefined) return first
  const kept = yield* Effect.catchIf(acceptable(item.number, coveredDiff.head, whole.comments), isPermanent, () =>
    Effect.succeed([]),
  )
  const fewer = renderReview(draft, isAmong(kept))
  const further = Arr.dedupeWith(
    [
      [whole.event, whole],
      [fewer.event, fewer],
      ["COMMENT", fewer],
      ["COMMENT", withoutThreads],
    ] as const,
    ([event, layout], [other, same]) => event === other && layout.comments.length === same.comments.length,
  ).slice(1)
  // Each refusal takes seconds, in which someone may close the item or cancel the review.
  const failIfStopped = snapshotUnlessHalted(publication.handled)
  for (const [event, layout] of further) {
    yield* failIfStopped
    const published = yield* attempt(event, layout)
    if (published !== undefined) return published
  }
  yield* failIfStopped
  return yield* publishing(postComment(withoutThreads.receipt, withoutThreads.body))
})

const isAmong =
  (comments: ReadonlyArray<InlineComment>) =>
  ({ path, line, startLine }: Anchor) =>
    comments.some((comment) => comment.path === path && comment.line === line && comment.startLine === startLine)

export const reviewPublisher: Publisher<"review"> = { publish: publishReview }
