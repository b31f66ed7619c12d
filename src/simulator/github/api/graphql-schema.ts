import { String as Text } from "effect"

const paging = "first: Int, after: String, last: Int, before: String"

const connection = (node: string) =>
  `type ${node}Connection { totalCount: Int!, pageInfo: PageInfo!, nodes: [${node}] }`

const post = "id: ID!, author: Actor, body: String!, createdAt: DateTime!, updatedAt: DateTime!, fullDatabaseId: BigInt"

const editable = `${post}, lastEditedAt: DateTime, editor: Actor, isMinimized: Boolean!`

const item = `${post}, number: Int!, title: String!, closed: Boolean!, url: URI!, repository: Repository!
  labels(${paging}): LabelConnection
  comments(${paging}): IssueCommentConnection!`

const reviewPayload = "pullRequestReview: PullRequestReview"
const threadPayload = "thread: PullRequestReviewThread"

/** Each with the fields of its input, and those of its payload. */
const mutations = [
  ["minimizeComment", "subjectId: ID!, classifier: ReportedContentClassifiers!", ""],
  [
    "createCommitOnBranch",
    "branch: CommittableBranch!, expectedHeadOid: GitObjectID!, message: CommitMessage!, fileChanges: FileChanges",
    "commit: Commit",
  ],
  ["addComment", "subjectId: ID!, body: String!", "commentEdge: IssueCommentEdge"],
  ["updateIssueComment", "id: ID!, body: String!", "issueComment: IssueComment"],
  ["addReaction", "subjectId: ID!, content: ReactionContent!", "reaction: Reaction"],
  ["resolveReviewThread", "threadId: ID!", threadPayload],
  ["unresolveReviewThread", "threadId: ID!", threadPayload],
  [
    "addPullRequestReview",
    "pullRequestId: ID!, commitOID: GitObjectID, event: PullRequestReviewEvent, body: String, threads: [DraftPullRequestReviewThread]",
    reviewPayload,
  ],
  [
    "addPullRequestReviewThreadReply",
    "pullRequestReviewThreadId: ID!, pullRequestReviewId: ID, body: String!",
    "comment: PullRequestReviewComment",
  ],
  [
    "submitPullRequestReview",
    "pullRequestId: ID, pullRequestReviewId: ID, event: PullRequestReviewEvent!, body: String",
    reviewPayload,
  ],
  ["deletePullRequestReview", "pullRequestReviewId: ID!", reviewPayload],
] as const

const mutation = ([name, input, payload]: (typeof mutations)[number], index: number) => {
  const type = Text.capitalize(name)
  return `${index > 0 ? "extend " : ""}type Mutation { ${name}(input: ${type}Input!): ${type}Payload }
input ${type}Input { ${input}, clientMutationId: String }
type ${type}Payload { ${payload}, clientMutationId: String }`
}

/** The part of GitHub's schema that is simulated. A test holds it to the real one. */
export const schemaText = `
scalar Base64String
scalar BigInt
scalar DateTime
scalar GitObjectID
scalar URI

type Query { viewer: User!, node(id: ID!): Node, repository(owner: String!, name: String!): Repository }

interface Node { id: ID! }
interface Actor { login: String! }
type User implements Actor { login: String! }
type Bot implements Actor { login: String! }

type Repository { nameWithOwner: String!, issueOrPullRequest(number: Int!): IssueOrPullRequest }
union IssueOrPullRequest = Issue | PullRequest

enum IssueState { OPEN CLOSED }
type Issue implements Node { ${item}, state: IssueState! }

enum PullRequestState { OPEN CLOSED MERGED }
type PullRequest implements Node {
  ${item}
  state: PullRequestState!, isDraft: Boolean!, isCrossRepository: Boolean!, merged: Boolean!
  closingIssuesReferences(${paging}): IssueConnection
  headRefOid: GitObjectID!, headRefName: String!, baseRefOid: GitObjectID!, baseRefName: String!
  commits(${paging}): PullRequestCommitConnection!
  timelineItems(${paging}, itemTypes: [PullRequestTimelineItemsItemType!]): PullRequestTimelineItemsConnection!
  reviews(${paging}, states: [PullRequestReviewState!]): PullRequestReviewConnection
  reviewThreads(${paging}): PullRequestReviewThreadConnection!
}

type Label { name: String! }
type IssueComment implements Node { ${editable} }
type IssueCommentEdge { node: IssueComment }
type Commit { oid: GitObjectID!, message: String! }
input CommittableBranch { repositoryNameWithOwner: String, branchName: String }
input CommitMessage { headline: String! }
input FileAddition { path: String!, contents: Base64String! }
input FileChanges { additions: [FileAddition!] = [] }
type PullRequestCommit { commit: Commit! }

enum PullRequestTimelineItemsItemType { HEAD_REF_FORCE_PUSHED_EVENT }
type HeadRefForcePushedEvent { beforeCommit: Commit }
union PullRequestTimelineItems = HeadRefForcePushedEvent

enum PullRequestReviewState { PENDING COMMENTED APPROVED CHANGES_REQUESTED DISMISSED }
type PullRequestReview implements Node { ${editable}, state: PullRequestReviewState!, submittedAt: DateTime, commit: Commit }

type PullRequestReviewThread implements Node {
  id: ID!, path: String!, line: Int, startLine: Int, originalLine: Int, originalStartLine: Int
  isResolved: Boolean!, isOutdated: Boolean!, resolvedBy: User
  comments(${paging}): PullRequestReviewCommentConnection!
}
enum PullRequestReviewCommentState { PENDING SUBMITTED }
type PullRequestReviewComment implements Node {
  ${editable}, state: PullRequestReviewCommentState!, diffHunk: String!, originalCommit: Commit
  pullRequestReview: PullRequestReview, replyTo: PullRequestReviewComment
}

type PageInfo { hasNextPage: Boolean!, hasPreviousPage: Boolean!, startCursor: String, endCursor: String }
${["Label", "Issue", "IssueComment", "PullRequestCommit", "PullRequestReview", "PullRequestReviewThread", "PullRequestReviewComment", "PullRequestTimelineItems"].map(connection).join("\n")}

enum ReportedContentClassifiers { ABUSE DUPLICATE OFF_TOPIC OUTDATED RESOLVED SPAM }
enum ReactionContent { THUMBS_UP THUMBS_DOWN LAUGH HOORAY CONFUSED HEART ROCKET EYES }
type Reaction { content: ReactionContent! }
enum PullRequestReviewEvent { APPROVE COMMENT REQUEST_CHANGES }
enum DiffSide { RIGHT }
input DraftPullRequestReviewThread { body: String!, path: String, line: Int, side: DiffSide, startLine: Int, startSide: DiffSide }

${mutations.map(mutation).join("\n")}
`
