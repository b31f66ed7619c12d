/** What `doctor --live` saw. */
import type { Either } from "effect"
import { named } from "../github/provenance.ts"
import { type Run, type RunJob, routeJobName, stageJobName } from "../github/run.ts"
import type { Item, Post } from "../item/item.ts"
import { hasEnded } from "../publish/status.ts"
import type { Ledger } from "../receipt/ledger.ts"
import type { LivePlan } from "./live-plan.ts"

export interface SeenRun {
  readonly run: Run
  readonly jobs: ReadonlyArray<RunJob>
}

/** One reading of the pull request and its runs. */
export interface Look {
  /** When it began, on GitHub's clock. */
  readonly at: number
  /** The ids of all runs in the listing. */
  readonly listed: ReadonlySet<number>
  /** The pull request's runs, oldest first, without those that the workflow's `if` skipped. */
  readonly runs: ReadonlyArray<SeenRun>
  readonly item: Item
  readonly ledger: Ledger
}

/** One step of the test: what was seen from an action of ours until its effects had ended. */
export interface Step {
  readonly looks: ReadonlyArray<Look>
  readonly last: Look
  /** The runs that began in this step, as last seen. */
  readonly runs: ReadonlyArray<SeenRun>
  readonly timedOut: boolean
}

/** A call that we made ourselves. On the left is the reason of its error. */
export type Attempt<A> = Either.Either<A, string>

/** A field is absent if the test did not get that far. */
export interface Evidence {
  readonly plan: LivePlan
  /** From the opening of the pull request until the agent has started. */
  readonly opening?: Step
  readonly steering?: Step & { readonly comment: number; readonly head: string }
  readonly dispatch?: Attempt<void>
  /** Whether the listing by `head_sha` has a run, and whether a job's log holds text. */
  readonly ci?: Attempt<{ readonly listed: boolean; readonly logged: boolean }>
  /** Whether a pending review is taken with a comment on a line of the diff, and with one outside it. */
  readonly pendingReview?: Attempt<{ readonly inside: boolean; readonly outside: boolean }>
  readonly twoReplies?: Attempt<unknown>
  /** `threads` are the ids of their first comments. */
  readonly replying?: Step & { readonly threads: ReadonlyArray<number> }
  readonly etag?: Attempt<{ readonly unchanged: boolean; readonly changedByPush: boolean }>
  readonly forcePush?: Step & { readonly head: string }
  readonly staleReview?: Attempt<unknown>
  /** The log of the first job that failed. It is private, so it is only searched. */
  readonly failureLog?: string
  /** Why the test ended early, in words that name nothing of the repository. */
  readonly stopped?: string
}

export const stepsOf = ({ opening, steering, replying, forcePush }: Evidence): ReadonlyArray<Step> =>
  [opening, steering, replying, forcePush].filter((step) => step !== undefined)

export const looksOf = (evidence: Evidence): ReadonlyArray<Look> => stepsOf(evidence).flatMap(({ looks }) => looks)

export const lastLook = (evidence: Evidence): Look | undefined => stepsOf(evidence).at(-1)?.last

export const routeOf = ({ jobs }: SeenRun): RunJob | undefined => named(jobs, routeJobName).at(-1)

export const stageJobOf = ({ jobs }: SeenRun, { harness }: LivePlan): RunJob | undefined =>
  named(jobs, stageJobName(harness.stage)).findLast(({ conclusion }) => conclusion !== "skipped")

export const statusIn = ({ ledger }: Look): Pick<Post, "body"> | undefined =>
  ledger.entries.findLast(({ place }) => place === "status")?.post

export const agentHasStarted = (look: Look): boolean =>
  look.ledger.covers !== undefined || /^- Started on /m.test(statusIn(look)?.body ?? "")

/** Whether no run is live, and no job says that it is working. */
export const isQuiet = (look: Look): boolean => {
  const status = statusIn(look)
  return look.runs.every(({ run }) => run.conclusion !== undefined) && (status === undefined || hasEnded(status))
}

export const isPullEvent = ({ run }: SeenRun): boolean => /^pull_request(_target)?$/.test(run.event)

export const isOfEvent =
  (event: string) =>
  ({ run }: SeenRun): boolean =>
    run.event === event
