import { Effect, Schema } from "effect"
import type { Author, Forge, ForgeError, Reply } from "../../services/forge.ts"
import { Identified } from "./rest-records.ts"
import { body, type Transport } from "./transport.ts"

const pull = "/repos/{owner}/{repo}/pulls/{item}"

const PendingReview = Schema.Struct({ id: Schema.Number, node_id: Schema.String })

const addReply = `mutation AddReply($review: ID!, $thread: ID!, $body: String!) {
  addPullRequestReviewThreadReply(input: { pullRequestReviewId: $review, pullRequestReviewThreadId: $thread, body: $body })
    { comment { fullDatabaseId } }
}`

const Added = Schema.suspend(() =>
  Schema.Struct({
    data: Schema.Struct({
      addPullRequestReviewThreadReply: Schema.Struct({
        comment: Schema.Struct({ fullDatabaseId: Schema.Union(Schema.NumberFromString, Schema.Number) }),
      }),
    }),
  }),
)

type DropPendingReview = (item: number) => Effect.Effect<void, ForgeError>

const isBlocked = ({ reason, message }: ForgeError) => reason === "refused" && /one pending review/i.test(message)

/**
 * A pending review blocks its account's reviews and replies. It may be another stage's, which needs a few seconds, or
 * one that a killed job left.
 */
export const despitePendingReview =
  (drop: DropPendingReview, item: number) =>
  <A>(write: Effect.Effect<A, ForgeError>): Effect.Effect<A, ForgeError> =>
    write.pipe(
      Effect.catchIf(isBlocked, () => Effect.delay(write, "15 seconds")),
      Effect.catchIf(isBlocked, () => Effect.zipRight(drop(item), write)),
    )

export const replying = ({ send, write, graphql }: Transport, drop: DropPendingReview): Forge["Type"]["reply"] => {
  const request = (item: number, as: Author) => ({
    what: `reply on #${item}`,
    needs: "pull-requests: write",
    as,
    once: true,
  })

  const alone = (item: number, { thread, body: text }: Reply, as: Author) =>
    send(
      {
        ...request(item, as),
        route: `POST ${pull}/comments/{id}/replies`,
        params: { item, id: thread.posts[0]?.id },
        json: { body: text },
      },
      body(Identified),
    ).pipe(Effect.map(({ id }) => id))

  /** Replies that join a pending review appear together when it is submitted. */
  const together = Effect.fnUntraced(function* (item: number, replies: ReadonlyArray<Reply>, as: Author) {
    const common = request(item, as)
    const review = yield* send(
      { ...common, route: `POST ${pull}/reviews`, params: { item }, json: {} },
      body(PendingReview),
    )
    const add = ({ thread, body: text }: Reply) =>
      send({ ...common, ...graphql(addReply, { review: review.node_id, thread: thread.id, body: text }) }, body(Added))
    const submit = write({
      ...common,
      route: `POST ${pull}/reviews/{id}/events`,
      params: { item, id: review.id },
      json: { event: "COMMENT" },
    })
    const [first] = yield* Effect.tapError(Effect.zipLeft(Effect.forEach(replies, add), submit), () =>
      Effect.ignore(drop(item)),
    )
    return first?.data.addPullRequestReviewThreadReply.comment.fullDatabaseId ?? review.id
  })

  return (item, replies, as) => {
    const [first, second] = replies
    return despitePendingReview(drop, item)(first && !second ? alone(item, first, as) : together(item, replies, as))
  }
}
