import { renderComment } from "../../domain/publish/publication.ts"
import { publishing } from "../job/receipts.ts"
import { postComment } from "./post-once.ts"
import type { Publisher } from "./publisher.ts"

export const commentPublisher: Publisher<"comment"> = {
  publish: (publication) =>
    publishing(postComment(publication.receipt, renderComment(publication, publication.result.comment))),
}
