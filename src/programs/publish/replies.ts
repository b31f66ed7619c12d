import { Effect } from "effect"
import { fateOf } from "../../domain/decide/request.ts"
import { refOfPost } from "../../domain/decide/request-ref.ts"
import type { Thread } from "../../domain/item/item.ts"
import { renderReplies, type ThreadAnswer } from "../../domain/publish/replies.ts"
import type { Entry } from "../../domain/receipt/ledger.ts"
import type { Receipt } from "../../domain/receipt/receipt.ts"
import { Forge, type ForgeError, isPermanent } from "../../services/forge.ts"
import { addPending } from "../job/head-status.ts"
import { type ReceiptParts, Receipts } from "../job/receipts.ts"
import { unlessRefused } from "../or-warn.ts"
import { postOnce } from "./post-once.ts"

/** Posts replies of which the first holds the receipt: all of them or none, once, and as one notification. */
export const postReplies = Effect.fnUntraced(function* (
  receipt: Receipt,
  replies: ReadonlyArray<{ readonly thread: Thread; readonly body: string }>,
) {
  const id = yield* postOnce(receipt, (yield* Forge).reply(receipt.item, replies, "publisher"), "reply")
  return { receipt, place: "reply", post: { id, body: replies[0]?.body ?? "" }, finished: false } satisfies Entry
})

/** Gives nothing if GitHub will never take the replies, so that the caller can put their text in the conversation. */
export const unlessRepliesRefused = <A, R>(post: Effect.Effect<A, ForgeError, R>) =>
  Effect.catchIf(post, isPermanent, ({ message }) =>
    Effect.as(Effect.logWarning(`Answering in the conversation instead: ${message}`), undefined),
  )

/**
 * Answers requests in their threads, with a receipt of their own that also holds `parts`. Where reactions are all that
 * they get, nothing holds that receipt yet, and its place is the status comment.
 */
export const answerInThreads = Effect.fn("answerInThreads")(function* (
  answers: ReadonlyArray<ThreadAnswer>,
  parts: ReceiptParts,
  note: string | false,
) {
  const receipts = yield* Receipts
  for (const { followUp } of answers.filter(({ text }) => text === "").map(({ request }) => request)) {
    const post = refOfPost(followUp)
    if (post !== undefined) yield* unlessRefused("react to a reply")((yield* Forge).react(post, "+1"))
  }
  const closed = answers.flatMap(({ withdraws: id }) => (id === undefined ? [] : { id, how: "withdrawn" as const }))
  if (closed.length > 0) yield* addPending((yield* receipts.ledger).covers?.state.head)
  const receipt = yield* receipts.draft({
    ...parts,
    fates: [...answers.map(({ request }) => fateOf(request, "answered")), ...(parts.fates ?? [])],
    closed: closed.length > 0 ? closed : undefined,
  })
  const replies = renderReplies(answers, { receipt, signer: receipts.signer }, note)
  if (replies.length === 0) return { receipt, place: "status", post: undefined, finished: false } satisfies Entry
  return yield* Effect.tap(receipts.publishing(postReplies(receipt, replies)), receipts.remember)
}, unlessRepliesRefused)
