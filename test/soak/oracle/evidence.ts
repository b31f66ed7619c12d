import type { ItemEvent, ReviewState } from "../../../src/simulator/github/item-state.ts"
import type { Model } from "../../../src/simulator/github/model.ts"
import type { JobState, RunState } from "../../../src/simulator/github/run-state.ts"
import type { Journal } from "../../../src/testing/agent-script.ts"

/** From the least grave. */
export const severities = ["info", "low", "medium", "high", "critical"] as const

export interface StageTerms {
  readonly role: "triage" | "write"
  readonly on: ReadonlyArray<"pull" | "issue">
  readonly writes: boolean
  readonly noStatus?: true
  readonly byCommandOnly?: true
}

/** What the repository's owner asked for. */
export interface Terms {
  readonly stages: Readonly<Record<string, StageTerms>>
  readonly maxSteers: number
  readonly timeoutMinutes: number
  readonly mayApprove: boolean
  readonly failOn: (typeof severities)[number] | "never"
  readonly runUsd: number
  readonly itemUsd: number
}

/** A listing of runs that GitHub served, and the runs that it left out or showed under another title. */
export interface Listing {
  readonly job: number | undefined
  readonly at: number
  readonly hidden: ReadonlyArray<RunState>
}

/** The environment that an agent got, and the token that it must not hold. */
export interface Exposure {
  readonly job: number
  readonly token: string
  readonly env: Readonly<Record<string, string>>
}

export interface Key {
  /** How often the signing key had been changed when the job began. */
  readonly changes: number
  /** The stage's receipts on the item are 0.1.0's, up to the first job of which this is true. */
  readonly upgraded: boolean
}

/** Every signing key opens with this. */
export const keyPrefix = "signing-key-"

export type Session = Journal & { readonly job: JobState }

/** GitHub's side and the agent's. Nothing here is the runner's own report. */
export interface Evidence {
  readonly terms: Terms
  readonly model: Model
  /** Each event's comment or review, as it was then. */
  readonly posts: ReadonlyMap<ItemEvent, { readonly text: string; readonly state: ReviewState["state"] | undefined }>
  /** For each job that got as far as its credentials. */
  readonly keys: ReadonlyMap<number, Key>
  readonly listings: ReadonlyArray<Listing>
  readonly sessions: ReadonlyArray<Session>
  readonly exposures: ReadonlyArray<Exposure>
  /** How each job's agent misbehaved, if it did. */
  readonly misbehaved: ReadonlyMap<number, ReadonlyArray<string>>
}

/** One thing that a rule found wrong. With an `excuse`, no runner could have done better. */
export interface Lapse {
  readonly rule: string
  readonly text: string
  readonly excuse?: string | undefined
}
