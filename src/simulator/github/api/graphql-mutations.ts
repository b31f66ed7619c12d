import { Either } from "effect"
import { GraphQLError } from "graphql"
import { addComment, addReaction, editComment, followBranches, minimizeComment } from "../item-changes.ts"
import { type ItemState, isPull, type PostState, type PullItem, type ReviewState } from "../item-state.ts"
import type { Model } from "../model.ts"
import * as reviews from "../review-changes.ts"
import { type Grant, isStranger, scopeOf } from "../tokens.ts"
import { failure } from "./graphql-connection.ts"
import { denial, findThread, inlineNode, missingNode, reviewNode, threadNode } from "./graphql-nodes.ts"
import { mayChange } from "./issue-endpoints.ts"
import { commentNodeId, inlineNodeId, itemNodeId, reviewNodeId } from "./item-json.ts"
import { checkText, createReview, type ReviewEvent, submitPending } from "./review-rules.ts"

/** A string is a refusal of what was sent, as REST's 422 is. */
type Result<A> = Either.Either<A, GraphQLError | string>

const mutation =
  <Input>(act: (input: Input) => Result<object>) =>
  ({ input }: { readonly input: Input & { readonly clientMutationId?: string } }) =>
    Either.match(act(input), {
      onLeft: (error) => (error instanceof GraphQLError ? error : failure("UNPROCESSABLE", error)),
      onRight: (payload) => ({ ...payload, clientMutationId: input.clientMutationId }),
    })

const commentNode = ({ id, body }: PostState) => ({ id: commentNodeId(id), fullDatabaseId: String(id), body })

/** REST's spellings, where they are not the same word in lower case. */
const reactionNames: Readonly<Record<string, string>> = { THUMBS_UP: "+1", THUMBS_DOWN: "-1" }

interface Submission {
  readonly event?: ReviewEvent | null
  readonly body?: string | null
}

interface NewCommit {
  readonly branch: { readonly repositoryNameWithOwner?: string; readonly branchName?: string }
  readonly expectedHeadOid: string
  readonly message: { readonly headline: string }
  readonly fileChanges?: { readonly additions: ReadonlyArray<{ readonly path: string; readonly contents: string }> }
}

export const mutationNodes = (model: Model, grant: Grant) => {
  const viewer = { model, grant }
  const items = () => (isStranger(model, grant) ? [] : [...model.items.values()])

  /** What an id names, if the token may write on its item. */
  const writable = <A extends { readonly item: ItemState }>(id: string, node: A | undefined): Result<A> => {
    const error = node === undefined ? missingNode(id) : denial(grant, scopeOf(node.item), "write")
    return node === undefined || error ? Either.left(error ?? missingNode(id)) : Either.right(node)
  }

  const itemNamed = (id: string) => {
    const item = items().find((item) => itemNodeId(item) === id)
    return writable(id, item && { item })
  }

  const commentNamed = (nodeId: string) =>
    writable(
      nodeId,
      items()
        .flatMap(({ comments }) => comments)
        .find(({ id }) => commentNodeId(id) === nodeId),
    )

  const pullNamed = (id: string) => {
    const item = items()
      .filter(isPull)
      .find((item) => itemNodeId(item) === id)
    return writable(id, item && { item })
  }

  const reviewNamed = (id: string) =>
    writable(
      id,
      items()
        .filter(isPull)
        .flatMap((item) => reviews.visibleReviews(item, grant.login).map((review) => ({ item, review })))
        .find(({ review }) => reviewNodeId(review.id) === id),
    )

  const postNamed = (id: string) => {
    const postsOf = (item: ItemState): ReadonlyArray<PostState> => [
      ...item.comments.filter((post) => commentNodeId(post.id) === id),
      ...item.reviews.filter((post) => post.state !== "PENDING" && reviewNodeId(post.id) === id),
      ...item.threads.flatMap(({ posts }) => posts).filter((post) => inlineNodeId(post.id) === id),
    ]
    return writable(id, items().flatMap((item) => postsOf(item).map((post) => ({ item, post })))[0])
  }

  const ownPending = (item: PullItem, review: ReviewState | undefined): Result<ReviewState> =>
    review !== undefined && review === reviews.pendingReview(item, grant.login)
      ? Either.right(review)
      : Either.left("The review is not pending")

  // This takes `contents: write`, even for a thread of one's own.
  const resolving = (resolved: boolean) =>
    mutation(({ threadId }: { readonly threadId: string }) =>
      Either.flatMap(writable(threadId, findThread(viewer, threadId)), ({ item, thread }) => {
        const denied =
          grant.kind === "person" && grant.login === item.author ? undefined : denial(grant, "contents", "write")
        if (denied) return Either.left(denied)
        reviews.setResolved(model, item, thread, grant, resolved)
        return Either.right({ thread: threadNode(viewer, item, thread) })
      }),
    )

  return {
    resolveReviewThread: resolving(true),
    unresolveReviewThread: resolving(false),

    // GitHub signs such a commit, which is not simulated.
    createCommitOnBranch: mutation(({ branch, expectedHeadOid, message, fileChanges }: NewCommit) => {
      const { repositoryNameWithOwner: name = "", branchName: ref = "" } = branch
      const isOurs = name.toLowerCase() === model.name.toLowerCase() && !isStranger(model, grant)
      const tip = isOurs ? model.repository.tip(ref) : undefined
      const error = tip === undefined ? missingNode(ref) : denial(grant, "contents", "write")
      if (error) return Either.left(error)
      if (tip !== expectedHeadOid)
        return Either.left(`Expected branch to point to "${expectedHeadOid}" but it did not.`)
      const added = fileChanges?.additions ?? []
      const files = Object.fromEntries(
        added.map(({ path, contents }) => [path, Buffer.from(contents, "base64").toString()]),
      )
      const oid = model.repository.commit({ ref, files, message: message.headline })
      followBranches(model, grant)
      return Either.right({ commit: { oid, message: message.headline } })
    }),

    addComment: mutation(({ subjectId, body }: { readonly subjectId: string; readonly body: string }) =>
      Either.map(Either.all([itemNamed(subjectId), checkText(body)]), ([{ item }]) => ({
        commentEdge: { node: commentNode(addComment(model, item, grant, body)) },
      })),
    ),

    updateIssueComment: mutation(({ id, body }: { readonly id: string; readonly body: string }) =>
      Either.gen(function* () {
        const comment = yield* commentNamed(id)
        yield* Either.mapLeft(mayChange(viewer, comment), () => failure("FORBIDDEN", "It is someone else's comment"))
        yield* checkText(body)
        editComment(model, comment, grant, body)
        return { issueComment: commentNode(comment) }
      }),
    ),

    minimizeComment: mutation(({ subjectId }: { readonly subjectId: string }) =>
      Either.map(commentNamed(subjectId), (comment) => {
        minimizeComment(model, comment, grant)
        return {}
      }),
    ),

    addReaction: mutation(({ subjectId, content }: { readonly subjectId: string; readonly content: string }) =>
      Either.map(postNamed(subjectId), ({ post }) => {
        addReaction(model, post, grant, reactionNames[content] ?? content.toLowerCase())
        return { reaction: { content } }
      }),
    ),

    addPullRequestReview: mutation(
      (
        input: Submission & {
          readonly pullRequestId: string
          readonly commitOID?: string | null
          readonly threads?: ReadonlyArray<reviews.NewThread> | null
        },
      ) =>
        Either.gen(function* () {
          const { item } = yield* pullNamed(input.pullRequestId)
          const [commit, event] = [input.commitOID ?? undefined, input.event ?? undefined]
          const comments = (input.threads ?? []).map(({ path, line, startLine, body }) => ({
            path,
            line,
            startLine,
            body,
          }))
          const review = yield* createReview(viewer, item, { commit, event, body: input.body ?? "", comments })
          return { pullRequestReview: reviewNode(review) }
        }),
    ),

    // With no review named, it joins the viewer's pending one, and is published at once only if there is none.
    addPullRequestReviewThreadReply: mutation(
      (input: {
        readonly pullRequestReviewThreadId: string
        readonly pullRequestReviewId?: string | null
        readonly body: string
      }) =>
        Either.gen(function* () {
          const { pullRequestReviewThreadId: id, pullRequestReviewId: reviewId, body } = input
          const { item, thread } = yield* writable(id, findThread(viewer, id))
          yield* checkText(body)
          const pending = reviewId
            ? yield* ownPending(item, (yield* reviewNamed(reviewId)).review)
            : reviews.pendingReview(item, grant.login)
          const made = pending
            ? reviews.addToReview(model, pending, thread, body)
            : reviews.addReply(model, item, thread, grant, body)
          return { comment: inlineNode(item, made) }
        }),
    ),

    submitPullRequestReview: mutation(
      (
        input: Submission & {
          readonly event: ReviewEvent
          readonly pullRequestId?: string | null
          readonly pullRequestReviewId?: string | null
        },
      ) =>
        Either.gen(function* () {
          const named = input.pullRequestReviewId ? yield* reviewNamed(input.pullRequestReviewId) : undefined
          const { item } = named ?? (yield* pullNamed(input.pullRequestId ?? ""))
          const review = yield* ownPending(item, named?.review ?? reviews.pendingReview(item, grant.login))
          yield* submitPending(viewer, item, review, { event: input.event, body: input.body ?? undefined })
          return { pullRequestReview: reviewNode(review) }
        }),
    ),

    deletePullRequestReview: mutation(({ pullRequestReviewId }: { readonly pullRequestReviewId: string }) =>
      Either.gen(function* () {
        const { item, review } = yield* reviewNamed(pullRequestReviewId)
        reviews.discardReview(item, yield* ownPending(item, review))
        return { pullRequestReview: reviewNode(review) }
      }),
    ),
  }
}
