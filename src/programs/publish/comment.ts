import { Effect } from "effect"
import { renderComment } from "../../domain/publish/publication.ts"
import { Receipt } from "../../domain/receipt/receipt.ts"
import { Forge } from "../../services/forge.ts"
import { publishing } from "../job/receipts.ts"
import { postOnce } from "./post-once.ts"
import type { Published, Publisher } from "./publisher.ts"

export const postComment = Effect.fnUntraced(function* (receipt: Receipt, body: string) {
  const id = yield* postOnce(receipt, (yield* Forge).comment(receipt.item, body, "publisher"))
  return { receipt, place: "comment", post: { id, body } } satisfies Published
})

export const commentPublisher: Publisher<"comment"> = {
  publish: (publication) =>
    publishing(postComment(publication.receipt, renderComment(publication, publication.result.comment))),
}
