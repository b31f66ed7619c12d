/** What GitHub refuses in a review, over REST and GraphQL alike. A refusal is its message. */
import { Either } from "effect"
import type { PullItem, ReviewState } from "../item-state.ts"
import type { Model } from "../model.ts"
import { addReview, type NewThread, pendingReview, submitReview } from "../review-changes.ts"
import type { Grant } from "../tokens.ts"

const states = { COMMENT: "COMMENTED", APPROVE: "APPROVED", REQUEST_CHANGES: "CHANGES_REQUESTED" } as const

export type ReviewEvent = keyof typeof states

export interface Reviewer {
  readonly model: Model
  readonly grant: Grant
}

const must = (condition: boolean, message: string) => (condition ? Either.void : Either.left(message))

/** A pending review also blocks its author's lone replies, until it is submitted or deleted. */
export const noPendingReview = ({ grant }: Reviewer, item: PullItem): Either.Either<void, string> =>
  must(pendingReview(item, grant.login) === undefined, "User can only have one pending review per pull request")

export const checkText = (body: string): Either.Either<void, string> =>
  Either.andThen(
    must(body.trim() !== "", "Body cannot be blank"),
    must(body.length <= 65_536, "Body is too long (maximum is 65536 characters)"),
  )

const checkEvent = ({ grant }: Reviewer, item: PullItem, event: ReviewEvent, hasContent: boolean) =>
  Either.all([
    must(hasContent || event === "APPROVE", "Body is required"),
    must(event !== "APPROVE" || grant.kind !== "job", "GitHub Actions is not permitted to approve pull requests."),
    must(
      event === "COMMENT" || grant.login !== item.author,
      "Can not approve or request changes on your own pull request",
    ),
  ])

const checkThread = ({ model }: Reviewer, item: PullItem, commit: string, thread: NewThread) =>
  Either.gen(function* () {
    const { path, line, startLine } = thread
    const shows = (from: number) => model.repository.showsLine(item.pull.base, commit, path, line, from)
    yield* must(shows(line) && !model.faults.unresolvableLine?.(thread), "Line could not be resolved")
    if (startLine === undefined) return
    yield* must(startLine < line, "Pull request review thread start line must precede the end line.")
    yield* must(shows(startLine), "Pull request review thread start line must be part of the same hunk as the line.")
  })

/** With no `event`, the review stays pending. */
export const createReview = (
  reviewer: Reviewer,
  item: PullItem,
  given: {
    readonly commit: string | undefined
    readonly event: ReviewEvent | undefined
    readonly body: string
    readonly comments: ReadonlyArray<NewThread>
  },
): Either.Either<ReviewState, string> =>
  Either.gen(function* () {
    const { model, grant } = reviewer
    const { base, head } = item.pull
    const { commit = head, event, body, comments } = given
    if (event !== undefined) yield* checkEvent(reviewer, item, event, body.trim() !== "")
    yield* noPendingReview(reviewer, item)
    // A commit that a force-push has dropped is refused too.
    const belongs = commit === head || model.repository.log(base, head).some(({ sha }) => sha === commit)
    yield* must(belongs, "The commitOID is not part of the pull request")
    const review = { state: event ? states[event] : ("PENDING" as const), body, commit, comments }
    const placed = Either.all(comments.map((thread) => checkThread(reviewer, item, commit, thread)))
    if (Either.isLeft(placed) && model.faults.keepsRefusedBody?.())
      addReview(model, item, grant, { ...review, comments: [] })
    if (event !== undefined || model.faults.pendingReview !== "takes-any-line") yield* placed
    return addReview(model, item, grant, review)
  })

export const submitPending = (
  reviewer: Reviewer,
  item: PullItem,
  review: ReviewState,
  { event, body = review.body }: { readonly event: ReviewEvent; readonly body?: string | undefined },
): Either.Either<ReviewState, string> =>
  Either.gen(function* () {
    yield* must(review === pendingReview(item, reviewer.grant.login), "Could not submit a review that is not pending")
    const mayBeEmpty = review.inline.length > 0 && reviewer.model.faults.pendingReview !== "needs-a-body"
    yield* checkEvent(reviewer, item, event, body.trim() !== "" || mayBeEmpty)
    submitReview(reviewer.model, item, review, reviewer.grant, { state: states[event], body })
    return review
  })
