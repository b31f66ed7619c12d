import type { ItemEvent } from "./item-state.ts"
import type { NewThread } from "./review-changes.ts"
import type { JobState, RunState } from "./run-state.ts"

export interface Call {
  readonly method: string
  /** The route as GitHub's docs spell it, below the repository: `/issues/{item}/comments`, or `/graphql`. */
  readonly route: string
  /** Whether it changes anything. A GraphQL query is a POST that does not. */
  readonly writes: boolean
  readonly login: string
  readonly job: number | undefined
}

export type CallFault =
  /** Nothing happens, and the answer is this 5xx. */
  | { readonly kind: "error"; readonly status: 500 | 502 | 503 | 504 }
  /** The call takes effect, and the answer is a 502, or a dropped connection. */
  | { readonly kind: "lost-answer"; readonly as: "502" | "reset" }
  /** Refused until so many seconds have passed: by `x-ratelimit-reset` if primary, by `retry-after` if secondary. */
  | { readonly kind: "primary-limit" | "secondary-limit"; readonly status: 403 | 429; readonly seconds: number }

/** GitHub's misbehaviour. Each hook is asked at the moment that it matters, and is off when absent. */
export interface Faults {
  readonly call?: (call: Call) => CallFault | undefined
  /** Milliseconds that a call takes, half of them before it takes effect. */
  readonly latency?: (call: Call) => number
  /**
   * The runs, newest first, that one page of a listing is cut from. Drop the newest for a stale listing, and all for an
   * empty one. Repeat the first on later pages to shift them.
   */
  readonly listing?: (runs: ReadonlyArray<RunState>, page: number, ofOneHead: boolean) => ReadonlyArray<RunState>
  /** Milliseconds for which a new run shows its default title. */
  readonly titleDelay?: (event: ItemEvent) => number
  /** Milliseconds until a live run lists a new job. Without the hook, one second if the job needs another. */
  readonly jobListingDelay?: (run: RunState, name: string) => number
  /** Milliseconds until a job joins its concurrency group, so that an older one can evict a newer. */
  readonly queueDelay?: (job: JobState) => number
  /** How many jobs may wait under `queue: max`, in place of 100. */
  readonly longestQueue?: number | undefined
  /** Which of a group's pending jobs starts next. */
  readonly nextInQueue?: (pending: ReadonlyArray<JobState>) => JobState | undefined
  /** With `no-jobs` the run fails at once, as when a policy forbids its event. */
  readonly event?: (event: ItemEvent) => "no-run" | "needs-approval" | "no-jobs" | undefined
  /** Whether a job fails before it gets a runner, as when its environment refuses it. */
  readonly refusesJob?: (job: JobState) => boolean
  /** Whether a review gets 422 for this inline comment, though the diff shows its line. */
  readonly unresolvableLine?: (comment: NewThread) => boolean
  /** Whether a review that gets 422 for an inline comment is posted all the same, without any of them. */
  readonly keepsRefusedBody?: () => boolean
  /**
   * Only signed commits are taken: by a ruleset on the default branch, or by a protection of every branch, which the
   * API does not list. It needs a real repository.
   */
  readonly signatures?: "ruleset" | "protection"

  /** Breaks an assumption: a job that has no runner is not listed, whether it is pending or was evicted. */
  readonly hidesWaitingJobs?: boolean
  /** Breaks an assumption: a job that was evicted has a runner's name. */
  readonly namesEvictedRunner?: boolean
  /** Breaks an assumption: a pending review may have any line, or cannot be submitted without a body. */
  readonly pendingReview?: "takes-any-line" | "needs-a-body"
  /** Breaks an assumption: the ETag of an issue record ignores pushes, or never matches. */
  readonly doorbell?: "misses-pushes" | "always-rings"
}
