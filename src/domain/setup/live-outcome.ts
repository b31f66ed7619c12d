import type { Attempt, Evidence } from "./live-evidence.ts"

/** What became of one assumption. The note is made of fixed words and numbers, and so is safe to publish. */
export interface Outcome {
  readonly status: "held" | "failed" | "unobserved"
  readonly note: string
}

export type Judge = (evidence: Evidence) => Outcome

export const held = (note: string): Outcome => ({ status: "held", note })
export const failed = (note: string): Outcome => ({ status: "failed", note })
export const unobserved = (note: string): Outcome => ({ status: "unobserved", note })

export const notReached = unobserved("The test did not get this far.")

/** Judges the answer to a call of ours. A call that failed shows nothing about a job's. */
export const ifAnswered = <A>(attempt: Attempt<A> | undefined, judge: (answer: A) => Outcome): Outcome => {
  if (attempt === undefined) return notReached
  return attempt._tag === "Right"
    ? judge(attempt.right)
    : unobserved(`The call failed with your token (${attempt.left}).`)
}
