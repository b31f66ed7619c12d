import { Effect, Schema } from "effect"
import { maybe } from "../../domain/github/maybe.ts"
import { deletedUser } from "../../domain/item/item.ts"
import type { LinkedIssue, RecentItem } from "../../domain/item/other-items.ts"
import type { Forge } from "../../services/forge.ts"
import { get } from "./conditional.ts"
import { readAs, Time } from "./decoded.ts"
import type { LastRead } from "./item-reader.ts"
import { Login, nodes, onItem, Text } from "./item-records.ts"
import { closingIssuesQuery } from "./queries.ts"
import { body, type Transport } from "./transport.ts"

const Issue = Schema.suspend(() =>
  readAs(
    Schema.Struct({
      number: Schema.Number,
      repository: Schema.Struct({ nameWithOwner: Schema.String }),
      author: Login,
      title: Schema.String,
      body: Text,
      comments: Schema.Struct({
        nodes: nodes(Schema.Struct({ author: Login, body: Text, isMinimized: Schema.Boolean })),
      }),
    }),
    ({ number, repository, comments, ...issue }): LinkedIssue => ({
      ...issue,
      name: `${repository.nameWithOwner}#${number}`,
      comments: comments.nodes.filter(({ isMinimized }) => !isMinimized),
    }),
  ),
)

const ClosingIssues = Schema.suspend(() =>
  onItem(
    Schema.Struct({ closingIssuesReferences: maybe(Schema.Struct({ nodes: nodes(Issue) })) }),
    (item) => item.closingIssuesReferences?.nodes ?? [],
  ),
)

const Recent = Schema.suspend(() =>
  readAs(
    Schema.Struct({
      number: Schema.Number,
      user: maybe(Schema.Struct({ login: Schema.String })),
      created_at: Time,
      author_association: maybe(Schema.String),
    }),
    ({ number, user, created_at, author_association = "" }): RecentItem => ({
      number,
      author: user?.login ?? deletedUser,
      createdAt: created_at,
      byNewcomer: ["NONE", "FIRST_TIMER", "FIRST_TIME_CONTRIBUTOR"].includes(author_association),
    }),
  ),
)

export const otherItemReads = ({ send, graphql }: Transport, lastRead: LastRead) =>
  ({
    closingIssues: (number) =>
      lastRead.item?.number === number && !lastRead.item.closesIssues
        ? Effect.succeed([])
        : send(
            {
              what: `read the issues that #${number} closes`,
              needs: "issues: read",
              ...graphql(closingIssuesQuery, { number }),
            },
            body(ClosingIssues),
          ),

    // This listing holds pull requests too.
    recentItems: (count) =>
      send(
        get("list the newest items", "issues: read", "issues", { state: "all", sort: "created", per_page: count }),
        body(Schema.Array(Recent)),
      ),
  }) satisfies Partial<Forge["Type"]>
