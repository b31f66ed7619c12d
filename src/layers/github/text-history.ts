import { Effect, Schema } from "effect"
import { maybe } from "../../domain/github/maybe.ts"
import type { Version } from "../../domain/item/text-history.ts"
import type { Branches } from "../../services/branches.ts"
import { Time } from "./decoded.ts"
import { Login, nodes } from "./item-records.ts"
import { body, type Transport } from "./transport.ts"

const actor = "{ __typename login }"

/** Despite its name, `diff` is the whole body. The first edit also lists the body as it was posted. */
const query = `
query TextHistory($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) { issueOrPullRequest(number: $number) { ... on Issue {
    createdAt author ${actor}
    userContentEdits(first: 100) { nodes { editedAt editor ${actor} deletedAt diff } }
    renames: timelineItems(last: 100, itemTypes: [RENAMED_TITLE_EVENT]) {
      pageInfo { hasPreviousPage }
      nodes { ... on RenamedTitleEvent { createdAt actor ${actor} previousTitle currentTitle } }
    }
    labelled: timelineItems(last: 100, itemTypes: [LABELED_EVENT])
      { nodes { ... on LabeledEvent { createdAt actor ${actor} label { name } } } }
  } } }
}`

const Edit = Schema.suspend(() =>
  Schema.Struct({ editedAt: Time, editor: Login, deletedAt: maybe(Time), diff: maybe(Schema.String) }),
)
const event = { createdAt: Time, actor: Login }

const Issue = Schema.suspend(() =>
  Schema.Struct({
    createdAt: Time,
    author: Login,
    userContentEdits: maybe(Schema.Struct({ nodes: nodes(Edit) })),
    renames: Schema.Struct({
      pageInfo: Schema.Struct({ hasPreviousPage: Schema.Boolean }),
      nodes: nodes(Schema.Struct({ ...event, previousTitle: Schema.String, currentTitle: Schema.String })),
    }),
    labelled: Schema.Struct({
      nodes: nodes(Schema.Struct({ ...event, label: Schema.Struct({ name: Schema.String }) })),
    }),
  }),
)

const Answer = Schema.Struct({ data: Schema.Struct({ repository: Schema.Struct({ issueOrPullRequest: Issue }) }) })

const titlesOf = ({ createdAt, author, renames }: typeof Issue.Type): ReadonlyArray<Version> => {
  const first = renames.pageInfo.hasPreviousPage ? undefined : renames.nodes[0]
  return [
    ...(first === undefined ? [] : [{ at: createdAt, by: author, text: first.previousTitle }]),
    ...renames.nodes.map((rename) => ({ at: rename.createdAt, by: rename.actor, text: rename.currentTitle })),
  ]
}

/** GitHub lists the newest first. */
const bodiesOf = ({ userContentEdits }: typeof Issue.Type): ReadonlyArray<Version> =>
  (userContentEdits?.nodes ?? [])
    .map(({ editedAt, editor, deletedAt, diff = "" }) => ({
      at: editedAt,
      by: editor,
      text: deletedAt === undefined ? diff : undefined,
    }))
    .toReversed()
    .toSorted((a, b) => a.at - b.at)

export const textHistory =
  ({ send, graphql }: Transport): Branches["textHistory"] =>
  (number) =>
    send(
      { what: `read the edits of #${number}`, needs: "issues: read", ...graphql(query, { number }) },
      body(Answer),
    ).pipe(
      Effect.map(({ data }) => data.repository.issueOrPullRequest),
      Effect.map((issue) => ({
        titles: titlesOf(issue),
        bodies: bodiesOf(issue),
        labelled: issue.labelled.nodes.map(({ createdAt, actor, label }) => ({
          at: createdAt,
          by: actor,
          label: label.name,
        })),
      })),
    )
