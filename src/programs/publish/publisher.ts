import { type Effect, Schema } from "effect"
import type { Result, Results } from "../../domain/agent/result.ts"
import type { Change, Diff } from "../../domain/item/diff.ts"
import type { Item } from "../../domain/item/item.ts"
import type { Header } from "../../domain/publish/publication.ts"
import type { ThreadAnswer } from "../../domain/publish/replies.ts"
import type { Entry, Handled } from "../../domain/receipt/ledger.ts"
import type { PublicationKind } from "../../domain/stage/publication-kinds.ts"
import { Forge, ForgeError } from "../../services/forge.ts"
import type { Records } from "../../services/records.ts"
import { CurrentJob } from "../job/current-job.ts"
import { ItemTracker } from "../job/item-tracker.ts"
import { OpenCheckout } from "../job/open-checkout.ts"
import { Receipts } from "../job/receipts.ts"
import type { StatusComment } from "../job/status-comment.ts"
import type { Halted } from "../job/stops.ts"
import type { Watcher } from "../job/watcher.ts"

export class NotPublished extends Schema.TaggedError<NotPublished>()("NotPublished", {
  reason: Schema.Literal("push-refused", "push-failed"),
  message: Schema.String,
  cause: Schema.Defect,
}) {}

/** A result that is ready to be published, with its receipt. */
export interface Publication<R extends Result = Result> extends Header {
  readonly item: Item
  /** All that the result covers. */
  readonly handled: Handled
  readonly result: R
  readonly shownDiff: Diff | undefined
  readonly coveredDiff: Diff | undefined
  readonly change: Change | undefined
  readonly inThreads: ReadonlyArray<ThreadAnswer>
  /** No request came from anywhere else. */
  readonly onlyInThreads: boolean
}

export type Published = Omit<Entry, "finished">

type Services = CurrentJob | Forge | ItemTracker | OpenCheckout | Receipts | Records | StatusComment | Watcher

/** All that is particular to publishing one kind of result. */
export interface Publisher<Kind extends PublicationKind> {
  /**
   * Puts the result on the item, once, behind its receipt. Gives that receipt, and where it is.
   * Writes that must not be cut off when the job is cancelled go through `publishing`.
   */
  readonly publish: (
    publication: Publication<Results[Kind]>,
  ) => Effect.Effect<Published, ForgeError | Halted | NotPublished, Services>
}
