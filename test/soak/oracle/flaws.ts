/** What became of each flaw that the agents reported, worked out from their results and from the threads. */
import { Schema } from "effect"
import type { ThreadState } from "../../../src/simulator/github/item-state.ts"
import { severities } from "./evidence.ts"
import type { Lane } from "./lane.ts"
import { findingsIn } from "./markers.ts"
import type { Publication } from "./written.ts"

export interface Flaw {
  /** That of its last posting. */
  readonly id: string
  /** Ranks of severity: as it was last posted, as it was last reported, and the gravest between the two. */
  readonly posted: number
  readonly reported: number
  readonly gravest: number
  readonly fixed: boolean
  readonly resolvedAt: number
}

const Severity = Schema.Literal(...severities)

const Report = Schema.Struct({
  findings: Schema.optional(Schema.Array(Schema.Struct({ description: Schema.String, severity: Severity }))),
  fixed: Schema.optional(Schema.Array(Schema.String)),
})

const decodeReport = Schema.decodeUnknownSync(Report)

/** However the agent words a flaw, it opens with these words. */
const flawIn = (words: string): string => /^The \w+ of \S+/.exec(words)?.[0] ?? words

export const reportOf = ({ result }: Publication) => {
  const { findings = [], fixed = [] } = decodeReport(result?.adds ?? {})
  const rank = (severity: typeof Severity.Type) => severities.indexOf(severity)
  return { fixed, findings: findings.map((one) => ({ flaw: flawIn(one.description), rank: rank(one.severity) })) }
}

/** Only a person's resolution counts, and on a fork not the author's. */
const resolvedAt = ({ item }: Lane, { resolvedAt = Infinity, resolvedBy = "" }: ThreadState) =>
  resolvedBy.endsWith("[bot]") || (item.pull?.fork && resolvedBy === item.author) ? Infinity : resolvedAt

/** When a `/fs-dismiss all` after this place on the timeline was served. */
const allDismissedAt = ({ requests, receipts }: Lane, after: number) => {
  const keys = requests.filter(({ comment }) => comment?.body === "/fs-dismiss all").map(({ key }) => key)
  const serves = ({ fates }: Publication["claim"]) =>
    fates.some(({ request, fate }) => fate === "answered" && keys.includes(request))
  return receipts.find(({ place, claim }) => place > after && serves(claim))?.at ?? Infinity
}

/** When a reply of ours said that a finding is closed. */
const closedAt = ({ item }: Lane, id: string, from: number) =>
  Math.min(
    ...item.threads
      .filter(({ posts }) => findingsIn(posts[0]?.body ?? "")[0]?.id === id)
      .flatMap(({ posts }) => posts.filter(({ body }) => /is withdrawn|^Dismissed by/m.test(body)))
      .map(({ createdAt }) => (createdAt < from ? Infinity : createdAt)),
  )

/** The findings that a publication put on the item, in its body or in threads of their own. */
export const raisedBy = (lane: Lane, { post, text, review, place, at }: Publication) =>
  [
    ...findingsIn(post ? text : "").map((finding) => ({ ...finding, resolvedAt: Infinity })),
    ...(review?.inline ?? []).flatMap(({ thread, post }) =>
      findingsIn(post.body).map((finding) => ({ ...finding, resolvedAt: resolvedAt(lane, thread) })),
    ),
  ].map(({ words, severity, ...finding }) => ({
    ...finding,
    resolvedAt: Math.min(finding.resolvedAt, closedAt(lane, finding.id, at), allDismissedAt(lane, place)),
    flaw: flawIn(words),
    rank: severities.findIndex((one) => one === severity),
  }))

/** The runner reads the item once more after this, so it can know of all that was resolved before. */
export const readAfter = ({ result, job }: Publication): number => result?.at ?? job.startedAt ?? 0

/** The flaws, as a publication leaves them. */
export const applied = (lane: Lane, earlier: ReadonlyMap<string, Flaw>, publication: Publication) => {
  const { fixed, findings } = reportOf(publication)
  const flaws = new Map(earlier)
  for (const [flaw, known] of flaws) if (fixed.includes(known.id)) flaws.set(flaw, { ...known, fixed: true })
  for (const { flaw, id, rank, resolvedAt } of raisedBy(lane, publication)) {
    flaws.set(flaw, { id, posted: rank, reported: rank, gravest: rank, fixed: false, resolvedAt })
  }
  for (const { flaw, rank } of findings) {
    const known = flaws.get(flaw)
    if (known === undefined || known.resolvedAt < readAfter(publication)) continue
    flaws.set(flaw, { ...known, reported: rank, gravest: Math.max(known.gravest, rank) })
  }
  return flaws
}

/** The flaws by these publications, without those whose receipts were lost by `at`. */
export const flawsBy = (lane: Lane, publications: ReadonlyArray<Publication>, at: number): ReadonlyMap<string, Flaw> =>
  publications
    .filter(({ lostAt }) => lostAt > at)
    .reduce((flaws, publication) => applied(lane, flaws, publication), new Map<string, Flaw>())
