import { Effect, FiberSet, Ref } from "effect"
import { findStatus, hasEnded, renderStatus, renderSummary, type Status } from "../../domain/publish/status.ts"
import type { Ending } from "../../domain/publish/verdict.ts"
import { Receipt, recordedBy } from "../../domain/receipt/receipt.ts"
import { Forge, ForgeError, rateLimits } from "../../services/forge.ts"
import { Records } from "../../services/records.ts"
import { orWarn } from "../or-warn.ts"
import { postOnce } from "../publish/post-once.ts"
import { AgentMetrics } from "./agent-metrics.ts"
import { CurrentJob } from "./current-job.ts"
import { tellOfFailure } from "./failure-notice.ts"
import { addPending, settleHeads, showWorkOn } from "./head-status.ts"
import { ItemTracker } from "./item-tracker.ts"
import { Receipts } from "./receipts.ts"

/** How a job's work ended. */
export interface End {
  readonly ending: Ending
  /** A few words of escaped Markdown. */
  readonly outcome: string
  /** Goes into the comment. If absent, the comment keeps the receipt that it got when the work began. */
  readonly receipt: Receipt | undefined
  /** The receipt whose fates and cost people see, if that is another: the result's. */
  readonly shown?: Receipt
}

const make = Effect.gen(function* () {
  const { harness, job } = yield* CurrentJob
  const forge = yield* Forge
  const tracker = yield* ItemTracker
  const receipts = yield* Receipts
  const metrics = yield* AgentMetrics
  const limits = yield* rateLimits
  const records = yield* Records
  const services = yield* Effect.context<CurrentJob | Forge | ItemTracker | Receipts>()
  const updates = yield* FiberSet.make()
  const inOrder = (yield* Effect.makeSemaphore(1)).withPermits(1)
  const steps = yield* Ref.make<ReadonlyArray<string>>([])
  const progress = yield* Ref.make<string | undefined>(undefined)
  const opening = yield* Ref.make<Receipt | undefined>(undefined)
  const created = yield* Ref.make<number | undefined>(undefined)

  const existing = Effect.map(tracker.item, (item) => findStatus(item, harness.stage, receipts.signer, tracker.logins))

  /** All of a job's steps share one receipt, so that a late edit can never pass for newer than its result. */
  const openingReceipt = Effect.gen(function* () {
    const open = yield* Ref.get(opening)
    if (open !== undefined) return open
    const receipt = yield* receipts.draft({})
    yield* Effect.zipRight(
      Ref.set(opening, receipt),
      receipts.remember({ receipt, place: "status", post: undefined, finished: true }),
    )
    return receipt
  })

  const write = Effect.fnUntraced(function* (drafted: Receipt, end: Status["end"]) {
    const [cost, work] = [yield* metrics.jobCost, yield* metrics.jobWork]
    const receipt = { ...drafted, cost, work, pending: yield* receipts.pending }
    const status = { job, steps: yield* Ref.get(steps), progress: yield* Ref.get(progress), end }
    const body = renderStatus(status, receipt, receipts.signer)
    const create = Effect.flatMap(postOnce(receipt, forge.comment(job.item, body, "job")), (id) => Ref.set(created, id))
    // Ids grow, so the larger one is the comment that was posted in place of a deleted one.
    const id = Math.max((yield* existing)?.id ?? 0, (yield* Ref.get(created)) ?? 0)
    yield* id === 0
      ? create
      : Effect.catchIf(
          forge.editComment(id, body),
          ({ reason }) => reason === "not-found",
          () => create,
        )
    return receipt
  })

  const inBackground =
    (what: string) => (update: Effect.Effect<unknown, ForgeError, CurrentJob | Forge | ItemTracker | Receipts>) =>
      FiberSet.run(
        updates,
        update.pipe(
          Effect.timeout("30 seconds"),
          orWarn(what),
          inOrder,
          Effect.provide(services),
          Effect.interruptible,
        ),
      )

  /** With `head`, that head's commit status becomes pending. */
  const showNow = Effect.fnUntraced(function* (head: string | undefined) {
    const receipt = yield* openingReceipt
    // The receipt names the head first, so that the next job can mend its status if this one is killed.
    yield* inBackground("update the status comment")(Effect.zipRight(addPending(head), write(receipt, undefined)))
    if (head !== undefined) yield* inBackground("set the commit status")(showWorkOn(head))
  })

  /** A busy repository shows no progress, unless the last result's status would stand on the head that is worked on. */
  const show = Effect.fnUntraced(function* (head: string | undefined) {
    const hasStatus = head !== undefined && head === (yield* receipts.ledger).covers?.state.head
    if (hasStatus || !(yield* limits.isBusy)) yield* showNow(head)
  })

  const addStep = (text: string) =>
    Effect.zipRight(
      Effect.logInfo(text),
      Ref.update(steps, (earlier) => [...earlier, text]),
    )

  return {
    /** Whether the comment still says that a job is working, which a killed one leaves behind. */
    saysWorking: Effect.map(existing, (post) => post !== undefined && !hasEnded(post)),

    /** Adds a line, without waiting for GitHub. */
    step: (text: string, head?: string) => Effect.zipRight(addStep(text), show(head)),

    /** The same for a line that even a busy repository must show. */
    announce: (text: string) => Effect.zipRight(addStep(text), showNow(undefined)),

    /** Adds a line that the next write shows. */
    note: (text: string) => Ref.update(steps, (earlier) => [...earlier, text]),

    /** Replaces the line that says what the agent is doing, without waiting for GitHub. The same line costs no call. */
    progress: (text: string) =>
      Effect.flatMap(Ref.getAndSet(progress, text), (last) => (last === text ? Effect.void : show(undefined))),

    /** Shows that work has begun, without waiting for GitHub. */
    workOn: show,

    /** Sets the last commit statuses, and then writes the receipt. */
    end: Effect.fn("StatusComment.end")(function* ({ ending, outcome, ...given }: End) {
      // An update that is stuck must not use up the seconds that a cancelled job has left.
      yield* Effect.timeoutOption(
        Effect.interruptible(FiberSet.awaitEmpty(updates)),
        ending === "cancelled" ? "500 millis" : "1 minute",
      )
      yield* FiberSet.clear(updates)
      const drafted = given.receipt ?? (yield* openingReceipt)
      const end = { outcome, shown: given.shown ?? drafted }
      yield* records.summarize(renderSummary(harness.stage, { job, steps: yield* Ref.get(steps), end }))

      const settle = settleHeads(ending, recordedBy(drafted).covers)
      // A result's status must be set, by this job or the next. Any other must not keep the fates from being written.
      yield* ending === "published"
        ? settle
        : orWarn("set the commit status")(Effect.timeout(settle, ending === "cancelled" ? "1 second" : "1 minute"))
      const receipt = yield* write(drafted, end)
      yield* receipts.remember({ receipt, place: "status", post: undefined, finished: true })
      yield* Effect.all([Ref.set(opening, undefined), Ref.set(progress, undefined), metrics.reset])
      if (ending === "failed") yield* tellOfFailure(receipt.fates, outcome, yield* existing)
    }, Effect.provide(services)),
  }
})

/** The stage's one status comment, which also holds every receipt that is not in a publication. */
export class StatusComment extends Effect.Tag("flightsteer/StatusComment")<
  StatusComment,
  Effect.Effect.Success<typeof make>
>() {
  static readonly make = make
}
