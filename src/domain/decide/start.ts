import { Data } from "effect"
import type { Diff } from "../item/diff.ts"
import type { Covers } from "../receipt/receipt.ts"
import { canCommit, type Harness } from "../stage/harness.ts"
import { isAnswerOnly } from "./answer-only.ts"
import type { Update } from "./reconcile.ts"
import { wantsFullPass } from "./request.ts"

/** After this many warm passes in a row, the next one reads everything. */
const maxWarmPasses = 10

export type Start = Data.TaggedEnum<{
  Cold: { readonly reason: string }
  Warm: { readonly last: Covers }
}>
export const Start = Data.taggedEnum<Start>()

/** Why a job cannot build on the last result, if it cannot. */
const obstacle = (harness: Harness, last: Covers, update: Update): string | undefined => {
  if (!harness.warmStart) return "this stage is set to always do so"
  if (update.requests.some(({ followUp }) => followUp.rerun)) return "this is a re-run"
  if (update.requests.some(wantsFullPass)) return "a full pass was asked for"
  if (last.partial) return "the last result was incomplete"
  if (last.harness !== harness.digest) return "the stage's settings or its prompt changed"
  if (update.changed.includes("base")) return "the base branch changed"
  return undefined
}

export const chooseStart = (harness: Harness, last: Covers | undefined, update: Update): Start => {
  if (last === undefined) return Start.Cold({ reason: "there is no earlier result" })
  const reason =
    obstacle(harness, last, update) ??
    (last.warm >= maxWarmPasses && !isAnswerOnly(harness, last, update)
      ? `the last ${maxWarmPasses} runs read only what was new`
      : undefined)
  return reason === undefined ? Start.Warm({ last }) : Start.Cold({ reason })
}

/** Completes "Started on …". A first run has nothing to explain. */
export const describeStart = (start: Start, isFirst: boolean): string => {
  if (start._tag === "Warm") return ", reading only what is new since the last result"
  return isFirst ? "" : `, reading everything again because ${start.reason}`
}

export const isOnlyPush = (harness: Harness, { requests, changed }: Update): boolean =>
  harness.warmStart && !canCommit(harness) && requests.length === 0 && changed.join() === "head"

export const mayCarryOver = (harness: Harness, last: Covers, update: Update): boolean =>
  isOnlyPush(harness, update) && obstacle(harness, last, update) === undefined

export const isSameDiff = (earlier: { readonly fingerprint?: string | undefined }, diff: Diff): boolean =>
  earlier.fingerprint === diff.fingerprint

/** What the last result covers once it stands for another head, whose diff is the same. */
export const carriedTo = (last: Covers, state: Covers["state"], { mergeBase }: Diff): Covers => ({
  ...last,
  serial: last.serial + 1,
  state,
  mergeBase,
  carried: true,
})
