import { Effect, Fiber, Random, Redacted, Ref } from "effect"
import { type Entry, readLedger } from "../../domain/receipt/ledger.ts"
import { nextReceipt, Receipt } from "../../domain/receipt/receipt.ts"
import { type Signer, signerFor } from "../../domain/receipt/signer.ts"
import { migrate, unsignedOn, wasPostedByItsJob } from "../../domain/receipt/version-1.ts"
import { Credentials } from "../../services/credentials.ts"
import { FollowUps } from "../../services/follow-ups.ts"
import { Forge } from "../../services/forge.ts"
import { AgentMetrics } from "./agent-metrics.ts"
import { CurrentJob } from "./current-job.ts"
import { ItemTracker } from "./item-tracker.ts"

export type ReceiptParts = Partial<Pick<Receipt, "fates" | "refused" | "consumed" | "stop" | "covers" | "closed">>

const publishGrace = "1500 millis"

/** Without a key a job trusts only its own receipts. The action refuses to start an agent then; an embedder may. */
const throwAwayKey = Effect.map(Effect.replicateEffect(Random.nextInt, 4), (numbers) => Redacted.make(numbers.join()))

/** Those of 0.1.0's receipts that the job which they name can have written. That costs two requests a run, once. */
const trustedUnsigned = Effect.fnUntraced(function* (signer: Signer) {
  const stageJob = yield* CurrentJob
  const item = yield* ItemTracker.item
  const unsigned = unsignedOn(item, stageJob.harness, yield* ItemTracker.logins, signer)
  if (unsigned.length === 0) return []
  const jobs = yield* (yield* FollowUps).jobsOf(stageJob, [...new Set(unsigned.map(({ runId }) => runId))])
  return migrate(
    item,
    unsigned.filter((one) => wasPostedByItsJob(one, jobs)),
  )
})

const make = Effect.gen(function* () {
  const { harness, job } = yield* CurrentJob
  const tracker = yield* ItemTracker
  const metrics = yield* AgentMetrics
  const { signingKey } = yield* Credentials
  const scope = { repository: (yield* Forge).repository, item: job.item, stage: harness.stage }
  const signer = signerFor(signingKey ?? (yield* throwAwayKey), scope)
  const id = `${job.runId}.${job.attempt}`
  const known = yield* Ref.make(yield* trustedUnsigned(signer))
  const ledger = Effect.zipWith(tracker.item, Ref.get(known), (item, entries) =>
    readLedger(item, harness, signer, entries),
  )
  const pendingHeads = yield* Ref.make((yield* ledger).entries.at(-1)?.receipt.pending ?? [])
  const unsure = yield* Ref.make(false)

  return {
    /** What this job's receipts have as their `id`. */
    id,
    signer,
    /** By the item as it was last read, and the receipts that this job has written. */
    ledger,
    /** The heads whose commit status may be pending, those that a killed job left included. */
    pending: Ref.get(pendingHeads),
    setPending: (heads: ReadonlyArray<string>) => Ref.set(pendingHeads, heads),
    /** Makes this job's next receipt. Its own fields leave out what earlier receipts already hold. */
    draft: Effect.fnUntraced(function* ({
      fates = [],
      refused = [],
      consumed = [],
      stop,
      covers,
      closed,
    }: ReceiptParts) {
      const { handled, entries } = yield* ledger
      return nextReceipt(entries.at(-1)?.receipt, {
        id,
        item: job.item,
        stage: harness.stage,
        fates,
        refused: refused.filter((comment) => !handled.refused.has(comment)),
        consumed: consumed.filter((run) => !handled.runs.has(run)),
        stop,
        covers,
        closed,
        cost: yield* metrics.jobCost,
        work: yield* metrics.jobWork,
        pending: yield* Ref.get(pendingHeads),
      })
    }),
    /** Runs the write that publishes a receipt. If the job is cancelled meanwhile, the write gets a moment to end. */
    publishing: Effect.fnUntraced(function* <A, E, R>(write: Effect.Effect<A, E, R>) {
      const fiber = yield* Effect.forkScoped(write)
      const giveUp = Effect.zipRight(Effect.sleep(publishGrace), Ref.set(unsure, true))
      return yield* Effect.onInterrupt(Fiber.join(fiber), () =>
        Effect.raceFirst(Effect.interruptible(Fiber.await(fiber)), Effect.interruptible(giveUp)),
      )
    }, Effect.scoped),
    /** The job gave up on such a write, which GitHub may carry out all the same. */
    mayStillLand: Ref.get(unsure),
    /** Counts a receipt that has been written, before a read of the item shows it. */
    remember: (entry: Entry) => Ref.update(known, (entries) => [...entries, entry]),
  }
})

/** Reads the stage's receipts, and drafts this job's. A publisher or the status comment writes them. */
export class Receipts extends Effect.Tag("flightsteer/Receipts")<Receipts, Effect.Effect.Success<typeof make>>() {
  static readonly make = make
}

export const publishing = <A, E, R>(write: Effect.Effect<A, E, R>) =>
  Effect.flatMap(Receipts, (receipts) => receipts.publishing(write))
