/** The receipts and the results that a lane's jobs wrote, and for how long the item remembered each. */
import type { ItemEvent, PostState, ReviewState } from "../../../src/simulator/github/item-state.ts"
import type { JobState } from "../../../src/simulator/github/run-state.ts"
import type { WrittenResult } from "../../../src/testing/agent-script.ts"
import type { Evidence } from "./evidence.ts"
import { type Claim, isStatus, postIn, receiptIn, trailerIn } from "./markers.ts"

export interface Receipt {
  readonly claim: Claim
  readonly job: JobState
  readonly at: number
  /** Its place on the timeline, which orders the things of one instant. */
  readonly place: number
  /** The text that it was written with. */
  readonly text: string
  /** Where it stands, unless it is a commit's trailer. */
  readonly holder?: PostState
  /** When the key changed, or a person deleted or rewrote the last post that held it or a later receipt. */
  readonly lostAt: number
}

export interface Publication extends Receipt {
  /** Absent for a commit, and for a result that is carried over. */
  readonly post?: PostState | undefined
  readonly review?: ReviewState | undefined
  /** The review's state before any dismissal. */
  readonly submittedAs?: ReviewState["state"] | undefined
  readonly commit?: string
  /** The agent's result whose words it holds. */
  readonly result: WrittenResult | undefined
}

type Event = ItemEvent & { readonly cause: ItemEvent; readonly at: number; readonly place: number }

/** `started` are the lane's jobs, in the order in which they got a runner. */
export const writtenBy = (evidence: Evidence, started: ReadonlyArray<JobState>, events: ReadonlyArray<Event>) => {
  const { model, posts, keys, sessions } = evidence
  const receipts: Array<Receipt & { lostAt: number }> = []
  const publications: Array<Publication> = []
  /** For each post, how many of the receipts it stands for. */
  const held = new Map<PostState, number>()

  /** A job may start in the instant in which the one before it writes its last word. */
  const rekeyedAt = (job: JobState) => {
    const hasOtherKey = ({ id }: JobState) => keys.has(id) && keys.get(id)?.changes !== keys.get(job.id)?.changes
    return (started.slice(started.indexOf(job)).find(hasOtherKey)?.startedAt ?? Infinity) + 1
  }

  const resultWith = (job: JobState, text: string) =>
    sessions
      .flatMap((session) => (session.job === job ? session.results : []))
      .find(({ stamp }) => text.includes(stamp))

  for (const event of events) {
    const { by, action, review, details, at, place } = event
    const job = started.find(({ id }) => id === by.job)
    const holder = postIn(event)
    if (holder && by.kind === "person" && action !== "dismissed" && held.delete(holder)) {
      for (const lost of receipts.slice(Math.max(0, ...held.values()))) lost.lostAt = Math.min(lost.lostAt, at)
    }
    if (job === undefined) continue

    const commit = action === "synchronize" ? String(details?.after) : undefined
    const message = commit && model.repository.log(String(details?.before), commit).at(-1)?.message
    const { text = message ?? "", state } = posts.get(event.cause) ?? {}
    const claim = commit ? trailerIn(text) : holder && receiptIn(text)
    if (claim === undefined) continue
    const isCopy = (other: Receipt) => other.claim.sig === claim.sig
    const isNew = !receipts.some(isCopy)
    const receipt = { claim, job, at, place, text, ...(holder && { holder }), lostAt: rekeyedAt(job) }
    // A job remembers the receipts that it wrote, so its next one holds all that they held.
    const remembered = receipts.findLastIndex((other) => other.job === job && other.claim.seq < claim.seq)
    for (const kept of receipts.slice(0, remembered + 1)) {
      if (kept.lostAt >= (receipts[remembered]?.at ?? 0) && kept.lostAt <= at) kept.lostAt = rekeyedAt(kept.job)
    }
    if (isNew) receipts.push(receipt)
    if (holder) held.set(holder, receipts.findIndex(isCopy) + 1)

    if (commit) {
      const result = resultWith(job, Object.values(model.repository.files(commit)).join(""))
      publications.push(Object.assign(receipt, { commit, result }))
    } else if (isStatus(text)) {
      if (isNew && claim.covers) publications.push(Object.assign(receipt, { result: undefined }))
    } else if (claim.covers && (action === "created" || action === "submitted")) {
      publications.push(
        Object.assign(receipt, {
          post: holder,
          review: event.thread ? undefined : review,
          submittedAs: state,
          result: resultWith(job, text),
        }),
      )
    }
  }
  return { receipts, publications }
}
