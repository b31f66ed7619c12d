import { Context, Effect, Schema } from "effect"
import type { PostRef } from "../domain/decide/request-ref.ts"
import type { Turn } from "../domain/github/turn.ts"
import type { Check, CommitState, PostedStatus } from "../domain/item/checks.ts"
import type { Item, ItemKind, Thread } from "../domain/item/item.ts"
import type { LinkedIssue, RecentItem } from "../domain/item/other-items.ts"
import type { Role } from "../domain/item/role.ts"
import type { Branches } from "./branches.ts"

export class ForgeError extends Schema.TaggedError<ForgeError>()("ForgeError", {
  /** After `unavailable` a write may have happened all the same. After any other reason it has not. */
  reason: Schema.Literal("unavailable", "rate-limited", "forbidden", "not-found", "refused"),
  message: Schema.String,
  cause: Schema.optional(Schema.Defect),
}) {}

/** Whether the same call would fail again later. */
export const isPermanent = ({ reason }: ForgeError): boolean => reason !== "unavailable" && reason !== "rate-limited"

/** Whether GitHub failed or did not answer. A write that ends so may have been carried out all the same. */
export const isOutage = ({ reason }: ForgeError): boolean => reason === "unavailable"

/** For the first reads of a job. Before the work has begun, nothing is lost by waiting out a few minutes of an outage. */
export const retryOutage = <A>(call: Effect.Effect<A, ForgeError>): Effect.Effect<A, ForgeError> =>
  Effect.retry(call, { times: 2, while: isOutage })

export interface InlineComment {
  readonly path: string
  readonly line: number
  /** Absent for a single line. */
  readonly startLine?: number | undefined
  readonly body: string
}

export interface NewReview {
  readonly head: string
  readonly event: "COMMENT" | "APPROVE" | "REQUEST_CHANGES"
  readonly body: string
  readonly comments: ReadonlyArray<InlineComment>
}

export interface Reply {
  readonly thread: Thread
  readonly body: string
}

export interface CommitStatus extends CommitState {
  readonly sha: string
  readonly context: string
  readonly url?: string
}

/** The status comment is always the job's. Results are the publisher's: a GitHub App if there is one, or else the job too. */
export type Author = "job" | "publisher"

/** The hourly limits that all of a repository's jobs share. */
export interface RateLimits {
  /** They are being spent too fast to last the hour, so a job leaves out the calls that it can do without. */
  readonly isBusy: Effect.Effect<boolean>
  /** While one is too low for new work to start, the time of its reset. */
  readonly lowUntil: Effect.Effect<number | undefined>
  /** Sets when this process goes on after a limit has refused one of its calls. */
  readonly takeTurn: (turn: Turn) => Effect.Effect<void>
}

const unlimited: RateLimits = {
  isBusy: Effect.succeed(false),
  lowUntil: Effect.succeed(undefined),
  takeTurn: () => Effect.void,
}

type Call<A> = Effect.Effect<A, ForgeError>

/**
 * One repository on the forge. Every call is bounded in time. Reads and repeatable writes are retried; `comment`,
 * `reply` and `review` are never repeated once they may have happened.
 */
export class Forge extends Context.Tag("flightsteer/Forge")<
  Forge,
  Branches & {
    /** `owner/name`. */
    readonly repository: string
    readonly login: (author: Author) => Call<string>
    readonly role: (login: string) => Call<Role>
    /** The least that a command needs to know of an item, in one cheap call. */
    readonly itemSummary: (item: number) => Call<{ readonly kind: ItemKind; readonly open: boolean }>
    /** Whether a pull request's head is in another repository. */
    readonly isFork: (item: number) => Call<boolean>
    readonly item: (item: number) => Call<Item>
    /** The issues that a pull request closes, up to five. */
    readonly closingIssues: (item: number) => Call<ReadonlyArray<LinkedIssue>>
    /** The newest issues and pull requests, open or closed. */
    readonly recentItems: (count: number) => Call<ReadonlyArray<RecentItem>>
    /** What the repository's other workflows say of a commit. */
    readonly workflowChecks: (sha: string) => Call<ReadonlyArray<Check>>
    readonly jobLog: (job: number) => Call<string>
    readonly statuses: (sha: string) => Call<ReadonlyArray<PostedStatus>>
    /** The numbers of the items, open or closed, that have changed since a time. */
    readonly itemsUpdatedSince: (time: number) => Call<ReadonlyArray<number>>
    /** A value that differs once the item may have changed. Asking costs none of the rate limit while it is the same. */
    readonly revision: (item: number) => Call<string>
    /** False while the rate limit is down to the reserve that is left for Route and for publishing. */
    readonly hasRateBudget: Effect.Effect<boolean>
    /** Absent where there are none. */
    readonly limits?: RateLimits

    /** Gives the new comment's id. */
    readonly comment: (item: number, body: string, author: Author) => Call<number>
    readonly editComment: (id: number, body: string) => Call<void>
    /** A review's own text gets no reaction. */
    readonly react: (post: PostRef, reaction: "eyes" | "+1") => Call<void>
    /** Posts all of the replies, as one notification, or none. Gives the first one's id. */
    readonly reply: (item: number, replies: ReadonlyArray<Reply>, author: Author) => Call<number>
    /** Gives the new review's id. */
    readonly review: (item: number, review: NewReview) => Call<number>
    /** Whether a review with these comments would be taken. Nobody sees the attempt. */
    readonly wouldAccept: (item: number, head: string, comments: ReadonlyArray<InlineComment>) => Call<boolean>
    readonly editReview: (item: number, id: number, body: string) => Call<void>
    readonly editInlineComment: (id: number, body: string) => Call<void>
    /** This takes `contents: write`. */
    readonly resolveThread: (thread: Thread) => Call<void>
    readonly dismissReview: (item: number, id: number, why: string) => Call<void>
    /** The labels that exist in the repository. */
    readonly labels: Call<ReadonlyArray<string>>
    readonly relabel: (item: number, add: ReadonlyArray<string>, remove: ReadonlyArray<string>) => Call<void>
    readonly setStatus: (status: CommitStatus) => Call<void>
  }
>() {}

export const rateLimits = Effect.map(Forge, ({ limits = unlimited }) => limits)

export const isBusy = Effect.flatMap(rateLimits, (limits) => limits.isBusy)
