import { Schema } from "effect"
import { maybe } from "../../domain/github/maybe.ts"
import type { Comment, Review } from "../../domain/item/item.ts"
import { deletedUser } from "../../domain/item/item.ts"
import { readAs, Time } from "./decoded.ts"

/** GraphQL leaves the `[bot]` off a bot's login, so a person could otherwise pass for the bot of the same name. */
export const Login = readAs(
  Schema.NullOr(Schema.Struct({ __typename: Schema.String, login: Schema.String })),
  (actor) => {
    if (actor === null) return deletedUser
    return actor.__typename === "Bot" && !actor.login.endsWith("[bot]") ? `${actor.login}[bot]` : actor.login
  },
)

export const Text = readAs(Schema.NullOr(Schema.String), (text) => text ?? "")

export const nodes = <A, I>(node: Schema.Schema<A, I>) =>
  readAs(Schema.Array(Schema.NullOr(node)), (all) => all.flatMap((one) => (one === null ? [] : [one])))

export interface Page<A> {
  readonly total: number
  /** The cursor of the page of older entries, if there is one. */
  readonly before: string | undefined
  readonly entries: ReadonlyArray<A>
}

const page = <A, I>(node: Schema.Schema<A, I>) =>
  readAs(
    Schema.Struct({
      totalCount: Schema.Number,
      pageInfo: Schema.Struct({ hasPreviousPage: Schema.Boolean, startCursor: maybe(Schema.String) }),
      nodes: nodes(node),
    }),
    ({ totalCount, pageInfo, nodes }): Page<A> => ({
      total: totalCount,
      before: pageInfo.hasPreviousPage ? pageInfo.startCursor : undefined,
      entries: nodes,
    }),
  )

const PostFields = {
  fullDatabaseId: Schema.Union(Schema.NumberFromString, Schema.Number),
  author: Login,
  body: Text,
  createdAt: Time,
  lastEditedAt: maybe(Time),
  editor: Login,
  isMinimized: Schema.Boolean,
}

const postOf = (node: Schema.Struct.Type<typeof PostFields>): Comment => ({
  minimized: node.isMinimized,
  id: node.fullDatabaseId,
  author: node.author,
  body: node.body,
  createdAt: node.createdAt,
  edit: node.lastEditedAt === undefined ? undefined : { by: node.editor, at: node.lastEditedAt },
})

const comments = Schema.suspend(() => page(readAs(Schema.Struct(PostFields), postOf)))

const reviews = Schema.suspend(() =>
  page(
    readAs(
      Schema.Struct({
        ...PostFields,
        state: Schema.Literal("APPROVED", "CHANGES_REQUESTED", "COMMENTED", "DISMISSED"),
        submittedAt: maybe(Time),
      }),
      (node): Review => ({ ...postOf(node), createdAt: node.submittedAt ?? node.createdAt, state: node.state }),
    ),
  ),
)

const threadPosts = Schema.suspend(() =>
  page(
    readAs(Schema.Struct({ ...PostFields, state: Schema.String }), (node) => ({
      id: node.fullDatabaseId,
      post: postOf(node),
      pending: node.state === "PENDING",
    })),
  ),
)

const ThreadNode = Schema.suspend(() =>
  Schema.Struct({
    id: Schema.String,
    path: Schema.String,
    line: maybe(Schema.Number),
    startLine: maybe(Schema.Number),
    originalLine: maybe(Schema.Number),
    originalStartLine: maybe(Schema.Number),
    isResolved: Schema.Boolean,
    resolvedBy: maybe(Login),
    comments: threadPosts,
  }),
)
export type ThreadNode = typeof ThreadNode.Type

const Commit = readAs(Schema.Struct({ oid: Schema.String, message: Schema.String }), ({ oid, message }) => ({
  sha: oid,
  message,
}))

const Created = Schema.Struct({ fullDatabaseId: PostFields.fullDatabaseId })

const Common = {
  id: maybe(Schema.String),
  commentNodes: maybe(Schema.Struct({ nodes: nodes(Schema.Struct({ id: Schema.String, ...Created.fields })) })),
  number: Schema.Number,
  author: Login,
  createdAt: Time,
  closed: Schema.Boolean,
  title: Schema.String,
  body: Text,
  labels: maybe(Schema.Struct({ nodes: nodes(Schema.Struct({ name: Schema.String })) })),
  comments,
}

const data = <A, I, B>(schema: Schema.Schema<A, I>, pick: (data: A) => B) =>
  readAs(Schema.Struct({ data: schema }), (answer) => pick(answer.data))

export const onItem = <A, I, B>(schema: Schema.Schema<A, I>, pick: (item: A) => B) =>
  data(Schema.Struct({ repository: Schema.Struct({ issueOrPullRequest: schema }) }), ({ repository }) =>
    pick(repository.issueOrPullRequest),
  )

const Viewer = Schema.Struct({ login: Schema.String })

const ItemNode = Schema.suspend(() =>
  Schema.Union(
    Schema.Struct({ __typename: Schema.Literal("Issue"), ...Common }),
    Schema.Struct({
      __typename: Schema.Literal("PullRequest"),
      ...Common,
      closingIssuesReferences: maybe(Schema.Struct({ totalCount: Schema.Number })),
      headRefOid: Schema.String,
      headRefName: Schema.String,
      baseRefName: Schema.String,
      isCrossRepository: Schema.Boolean,
      commits: Schema.Struct({ nodes: nodes(Schema.Struct({ commit: Commit })) }),
      timelineItems: Schema.Struct({ nodes: nodes(Schema.Struct({ beforeCommit: maybe(Commit) })) }),
      reviews,
      reviewThreads: page(ThreadNode),
    }),
  ),
)

export const ItemAnswer = data(
  Schema.Struct({ repository: Schema.Struct({ issueOrPullRequest: ItemNode }), viewer: maybe(Viewer) }),
  ({ repository, viewer }) => ({ node: repository.issueOrPullRequest, viewer: viewer?.login }),
)

export const AddedCommentAnswer = Schema.suspend(() =>
  data(
    Schema.Struct({ addComment: Schema.Struct({ commentEdge: Schema.Struct({ node: Created }) }) }),
    ({ addComment }) => addComment.commentEdge.node.fullDatabaseId,
  ),
)

export const AddedReviewAnswer = Schema.suspend(() =>
  data(
    Schema.Struct({
      addPullRequestReview: Schema.Struct({ pullRequestReview: Created }),
    }),
    ({ addPullRequestReview }) => addPullRequestReview.pullRequestReview.fullDatabaseId,
  ),
)

export const CommentsAnswer = Schema.suspend(() => onItem(Schema.Struct({ comments }), (item) => item.comments))

export const ReviewsAnswer = Schema.suspend(() => onItem(Schema.Struct({ reviews }), (item) => item.reviews))

export const ThreadsAnswer = Schema.suspend(() =>
  onItem(Schema.Struct({ reviewThreads: page(ThreadNode) }), (item) => item.reviewThreads),
)

export const PendingReviewAnswer = Schema.suspend(() =>
  onItem(
    Schema.Struct({
      reviews: Schema.Struct({ nodes: nodes(Schema.Struct({ fullDatabaseId: PostFields.fullDatabaseId })) }),
    }),
    (item) => item.reviews.nodes[0]?.fullDatabaseId,
  ),
)

export const ThreadPostsAnswer = Schema.suspend(() =>
  data(Schema.Struct({ node: Schema.Struct({ comments: threadPosts }) }), ({ node }) => node.comments),
)

export const ViewerAnswer = Schema.suspend(() => data(Schema.Struct({ viewer: Viewer }), ({ viewer }) => viewer.login))
