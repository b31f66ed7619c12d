import { Effect, Schedule } from "effect"
import { signedEntries } from "../../domain/receipt/ledger.ts"
import { Receipt } from "../../domain/receipt/receipt.ts"
import { Forge, type ForgeError, isOutage } from "../../services/forge.ts"
import { ItemTracker } from "../job/item-tracker.ts"
import { Receipts } from "../job/receipts.ts"
import type { Published } from "./publisher.ts"

/** Time for a write whose answer was lost to show in a read. */
export const landing = "5 seconds"

const retries = Schedule.intersect(Schedule.exponential(landing), Schedule.recurs(4))

/** Reads the item, and gives the id of the comment or review that holds this receipt, if there is one. */
export const findPost = Effect.fnUntraced(function* ({ id, seq, stage }: Receipt, within?: "reply") {
  const entries = signedEntries(yield* ItemTracker.read, { stage }, yield* Receipts.signer)
  return entries.find(
    ({ receipt, place }) => receipt.id === id && receipt.seq === seq && (place === "reply") === (within === "reply"),
  )?.post?.id
})

/** Posts the comment, review or reply that holds a receipt, and gives its id. Before each retry it looks for it. */
export const postOnce = (receipt: Receipt, write: Effect.Effect<number, ForgeError>, within?: "reply") =>
  Effect.catchIf(write, isOutage, () =>
    Effect.filterOrElse(
      findPost(receipt, within),
      (found) => found !== undefined,
      () => write,
    ).pipe(Effect.retry({ schedule: retries, while: isOutage }), Effect.delay(landing)),
  )

export const postComment = Effect.fnUntraced(function* (receipt: Receipt, body: string) {
  const id = yield* postOnce(receipt, (yield* Forge).comment(receipt.item, body, "publisher"))
  return { receipt, place: "comment", post: { id, body } } satisfies Published
})
