import { Duration } from "effect"
import type { FollowUp, KnownFollowUps } from "../item/follow-up.ts"
import { type Item, type Post, sameLogin, type Thread } from "../item/item.ts"
import type { Job } from "../item/job.ts"
import type { Handled } from "../receipt/ledger.ts"
import type { Fate, Stop } from "../receipt/receipt.ts"
import { latestStop } from "../receipt/receipt.ts"
import type { Harness } from "../stage/harness.ts"
import { askOf, type Listener, writtenOn } from "./ask.ts"
import { byAge, keyOf, keyOfPost, precedes, type RequestRef, refOf } from "./request-ref.ts"

/** How far back a job looks from its own run. */
export const lookBack = Duration.hours(24)

/** An item and its follow-ups, as one stage sees them. The item was read after every accepted run had begun. */
export interface Snapshot extends KnownFollowUps, Listener {
  readonly harness: Listener["harness"] & Pick<Harness, "events" | "labels">
}

export const snapshotOf = (
  { harness, stages, job }: Pick<Snapshot, "harness" | "stages"> & { readonly job?: Job },
  item: Item,
  followUps: KnownFollowUps,
): Snapshot => ({ ...followUps, harness, stages, item, conversationOnly: job?.conversationOnly })

export interface Request {
  readonly ref: RequestRef
  readonly by: string
  /** What follows the command, or the whole of a reply. */
  readonly text: string
  /** The comment as it was written, or nothing for the re-run of an event. */
  readonly comment: Post | undefined
  /** The inline thread in which it was written, and is answered. */
  readonly thread?: Thread | undefined
  /** It holds no command, and replies to a finding. */
  readonly isReply?: boolean
  readonly followUp: FollowUp
}

/** The requests that have no fate yet. */
export interface OpenRequests {
  readonly owed: ReadonlyArray<Request>
  /** Each `/fs-dismiss` that is owed. No agent sees these. */
  readonly dismissals: ReadonlyArray<Request>
  /** The fates of those that end without an agent. */
  readonly closed: ReadonlyArray<Fate>
  /** The keys of posts whose fate is in a receipt that was deleted, or signed with another key. They get no second one. */
  readonly ignored: ReadonlyArray<string>
  /** The newest `/fs-cancel` that no receipt has recorded. */
  readonly stop: Stop | undefined
}

export const wantsFullPass = (request: Request): boolean => !request.isReply && /^full(?![\w-])/i.test(request.text)

/**
 * Which job is the last that may serve a follow-up: its own or, if that was evicted, the next job to start.
 * That is this job (`ours`), one that has not started (`ahead`), or one that has ended (`past`).
 */
export const lastChance = ({ own, accepted }: Snapshot, followUp: FollowUp): "ours" | "ahead" | "past" => {
  const { startedAt, evictedAt } = followUp
  if (followUp === own) return "ours"
  if (startedAt !== undefined) return "past"
  if (evictedAt === undefined) return "ahead"
  if (accepted.some((other) => other !== own && other.startedAt !== undefined && other.startedAt > evictedAt))
    return "past"
  if (own?.startedAt === undefined || evictedAt > own.startedAt) return "ahead"
  // Within one second the order is unknown. A job that still waits is then taken for the one that evicted it.
  const waits = (other: FollowUp) => other !== own && other.startedAt === undefined && other.evictedAt === undefined
  return evictedAt === own.startedAt && accepted.some(waits) ? "ahead" : "ours"
}

export const fateOf = ({ ref, by }: Request, fate: Fate["fate"]): Fate => ({ request: keyOf(ref), by, fate })

/**
 * Whether a request got a fate that no verified receipt shows, because that receipt was deleted or the key has changed.
 *
 * - Its own job ran: it got a fate if that job succeeded.
 * - Its job was evicted: a later job must have succeeded. But that job may not have seen the request, so a receipt must
 *   also name it: an unverified one among its fates, or a verified one under `refused`, where such a fate is carried on.
 */
const hadFate = (handled: Handled, { accepted }: Snapshot, followUp: FollowUp, key: string): boolean => {
  const { ended, evictedAt } = followUp
  if (evictedAt === undefined) return ended?.well === true
  const isNamed = handled.unverifiedFates.has(key) || handled.refused.has(key)
  return isNamed && accepted.some((other) => other.ended?.well && other.ended.at >= evictedAt)
}

export const openRequests = (handled: Handled, snapshot: Snapshot): OpenRequests => {
  const open = new Map<string, { request: Request; valid: boolean; dismisses: boolean; stop: Stop | undefined }>()
  const ignored: Array<string> = []
  const posts = writtenOn(snapshot)
  for (const followUp of snapshot.accepted) {
    const ref = refOf(followUp)
    if (ref === undefined) continue
    const key = keyOf(ref)
    if (handled.requests.has(key) || open.has(key)) continue
    if (hadFate(handled, snapshot, followUp, key)) {
      if (ref._tag !== "Rerun") ignored.push(key)
      continue
    }
    const by = followUp.actor
    const written = posts.get(keyOfPost(followUp) ?? "")
    const { post: comment, thread } = written ?? {}
    // Route authorized the comment's author. An edit by anyone else withdraws the request.
    const theirs = comment !== undefined && sameLogin(comment.author, by) && sameLogin(comment.edit?.by ?? by, by)
    const ask = theirs && written ? askOf(snapshot, written) : undefined
    const inReview = written?.ref._tag !== "Comment" || undefined
    open.set(key, {
      request: { ref, by, text: ask?.text ?? "", comment, thread, isReply: ask?.kind === "reply", followUp },
      dismisses: ask?.kind === "dismissal",
      valid: ask !== undefined || followUp.comment === undefined,
      stop:
        ask?.kind === "stop" && comment
          ? { comment: comment.id, run: followUp.runId, at: comment.createdAt, inReview }
          : undefined,
    })
  }

  // A stop that is run again, or is older than a recorded one, has nothing left to stop.
  const newest = latestStop([...[...open.values()].map((one) => one.stop), handled.stop])
  const owed: Array<Request> = []
  const dismissals: Array<Request> = []
  const closed: Array<Fate> = []
  for (const { request, valid, dismisses, stop } of open.values()) {
    if (!valid) closed.push(fateOf(request, "withdrawn"))
    else if (stop || !snapshot.item.open || precedes(request.followUp, newest))
      closed.push(fateOf(request, "cancelled"))
    else if (lastChance(snapshot, request.followUp) === "past") closed.push(fateOf(request, "failed"))
    else if (dismisses) dismissals.push(request)
    else owed.push(request)
  }
  const stop = newest === handled.stop ? undefined : newest
  return { owed: owed.toSorted((a, b) => byAge(a.followUp, b.followUp)), dismissals, closed, ignored, stop }
}

/** The fates that a job must write as it ends. It leaves open only what a later job can still serve. */
export const finalFates = (handled: Handled, snapshot: Snapshot, unserved: Fate["fate"]): ReadonlyArray<Fate> => {
  const { owed, dismissals, closed } = openRequests(handled, snapshot)
  const ours = [...owed, ...dismissals].filter((request) => lastChance(snapshot, request.followUp) === "ours")
  return [...closed, ...ours.map((request) => fateOf(request, unserved))]
}
