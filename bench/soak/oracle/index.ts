/** Judges a played history by the guarantees. It imports nothing from the product. */
import { authority } from "./authority.ts"
import { bounds } from "./bounds.ts"
import type { Evidence, Lapse } from "./evidence.ts"
import { fates } from "./fates.ts"
import { laneOf } from "./lane.ts"
import { liveness } from "./liveness.ts"
import { currency, once } from "./publishing.ts"
import { receipts } from "./receipts.ts"

const checks = [fates, receipts, currency, authority, once, bounds, liveness]

export const judge = (evidence: Evidence) => {
  const lanes = [...evidence.model.items.values()].flatMap((item) =>
    Object.entries(evidence.terms.stages).map(([stage, rules]) => laneOf(evidence, item, stage, rules)),
  )
  return {
    lapses: lanes.flatMap((lane) =>
      checks
        .flatMap((check) => [...check(lane)])
        .map((lapse): Lapse => ({ ...lapse, text: `#${lane.item.number} ${lane.stage}: ${lapse.text}` })),
    ),
    /** What there was to judge. */
    seen: lanes.flatMap(({ stage, jobs, sessions, receipts, publications }) => [
      ...jobs.map(({ startedAt, conclusion }) => `job: ${startedAt === undefined ? "evicted" : conclusion}`),
      ...sessions.flatMap(({ messages }) => messages.map(({ kind }) => `message: ${kind}`)),
      ...receipts.flatMap(({ claim }) => claim.fates.map(({ fate }) => `fate: ${fate}`)),
      ...publications.flatMap(({ claim, result, review, post }) => [
        `result: ${stage}`,
        ...(result ? [] : ["result: carried over"]),
        ...(claim.covers?.partial ? ["result: partial"] : []),
        ...(post?.body.includes("Stale") ? ["result: stale"] : []),
        ...(review && review.state !== "COMMENTED" ? [`review: ${review.state.toLowerCase()}`] : []),
      ]),
    ]),
  }
}
