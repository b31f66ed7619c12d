import { Schema } from "effect"
import { State } from "../item/state.ts"
import { Seen } from "../item/thread.ts"

export const Fate = Schema.Struct({
  /** The request's key, which `decide/request-ref.ts` gives. */
  request: Schema.String,
  by: Schema.String,
  fate: Schema.Literal("answered", "failed", "withdrawn", "cancelled"),
})
export type Fate = typeof Fate.Type

/** Where a `/fs-cancel` stands among the item's comments and runs. All that is earlier is cancelled. */
export const Stop = Schema.Struct({
  comment: Schema.Number,
  run: Schema.Number,
  at: Schema.Number,
  /** It is a review or an inline comment, whose id says nothing of its order among comments. */
  inReview: Schema.optional(Schema.Boolean),
})
export type Stop = typeof Stop.Type

export const Action = Schema.Literal("approve", "comment", "request-changes")
export type Action = typeof Action.Type

/** The gravest is first. */
export const severities = ["critical", "high", "medium", "low", "info"] as const
export const Severity = Schema.Literal(...severities)
export type Severity = typeof Severity.Type

/** How a finding was closed while the code stayed as it was: by the agent, or by `/fs-dismiss`. */
const Closure = Schema.Literal("withdrawn", "dismissed")

/** A finding that was posted and is not fixed. Its whole text is in the post, and whether it is resolved in its thread. */
export const KnownFinding = Schema.Struct({
  id: Schema.String,
  severity: Severity,
  file: Schema.String,
  line: Schema.optional(Schema.Number),
  title: Schema.String,
  /** It has a thread of its own. */
  inline: Schema.optional(Schema.Boolean),
  closed: Schema.optional(Closure),
})
export type KnownFinding = typeof KnownFinding.Type

/** What a result stands for. */
export const Covers = Schema.Struct({
  /** Counts the stage's results on this item. */
  serial: Schema.Number,
  state: State,
  mergeBase: Schema.optional(Schema.String),
  fingerprint: Schema.optional(Schema.String),
  /** How many changed files were left out of the diff that the agent was given. */
  omitted: Schema.optional(Schema.Number),
  seen: Seen,
  harness: Schema.String,
  /** How many warm passes in a row led here. */
  warm: Schema.Number,
  /** The result was cut short, so nothing may build on it. */
  partial: Schema.Boolean,
  /** No agent ran: the diff was the same as the last result's. */
  carried: Schema.optional(Schema.Boolean),
  /** What the model chose. `publish/verdict.ts` decides what follows from it. */
  action: Schema.optional(Action),
  findings: Schema.Array(KnownFinding),
})
export type Covers = typeof Covers.Type

export const Cost = Schema.Struct({ tokens: Schema.Number, usd: Schema.optional(Schema.Number) })
export type Cost = typeof Cost.Type

/** 0.1.0 wrote a comment's id as a number. */
const PostKey = Schema.transform(Schema.Union(Schema.String, Schema.Number), Schema.String, {
  decode: String,
  encode: String,
})

/** What one receipt records, or several of them together. */
export const Recorded = Schema.Struct({
  fates: Schema.Array(Fate),
  /** Commands that need no fate from us, such as those that Route refused. Nobody looks for their runs again. */
  refused: Schema.Array(PostKey),
  consumed: Schema.Array(Schema.Number),
  stop: Schema.optional(Stop),
  covers: Schema.optional(Covers),
  cost: Cost,
})
export type Recorded = typeof Recorded.Type

/** How a job worked, which `flightsteer usage` reads. */
export const Work = Schema.Struct({
  /** When the job began, in seconds since the epoch. */
  at: Schema.Number,
  /** Absent if it started no agent. */
  start: Schema.optional(Schema.Literal("cold", "warm")),
  steers: Schema.optional(Schema.Number),
})
export type Work = typeof Work.Type

const JobRecord = Schema.Struct({ id: Schema.String, cost: Cost, work: Schema.optional(Work) })
type JobRecord = typeof JobRecord.Type

/** Its own fields say what it adds, except that `cost` is all that its job has spent so far. */
export const Receipt = Schema.Struct({
  v: Schema.Literal(2),
  /** The job that wrote it: `<run id>.<attempt>`. */
  id: Schema.String,
  /** Counts the stage's receipts on this item. The one with the highest number is all that a reader needs. */
  seq: Schema.Number,
  item: Schema.Number,
  stage: Schema.String,
  ...Recorded.fields,
  /** The findings that it closes. If present, the status of the head that is covered is set anew. */
  closed: Schema.optional(Schema.Array(Schema.Struct({ id: Schema.String, how: Closure }))),
  work: Schema.optional(Work),
  /** The ids of the findings that its result found fixed. */
  fixed: Schema.optional(Schema.Array(Schema.String)),
  /** The heads whose commit status may still be pending. */
  pending: Schema.Array(Schema.String),
  /** All earlier receipts together. Its cost is that of the other jobs, and it has `covers` only if that is the newest. */
  before: Schema.Struct({
    ...Recorded.fields,
    /** The last jobs, since each overwrites the receipt that the one before it left in the status comment. */
    jobs: Schema.optional(Schema.Array(JobRecord)),
  }),
})
export type Receipt = typeof Receipt.Type

export const noCost: Cost = { tokens: 0 }

export const nothingRecorded: Recorded = { fates: [], refused: [], consumed: [], cost: noCost }

export const addCost = (a: Cost, b: Cost): Cost => ({
  tokens: a.tokens + b.tokens,
  usd: a.usd === undefined && b.usd === undefined ? undefined : (a.usd ?? 0) + (b.usd ?? 0),
})

const isLater = (a: Stop, b: Stop) => (a.inReview || b.inReview ? a.run >= b.run : a.comment >= b.comment)

/** Of two that are the same comment, the one that is later in the list. */
export const latestStop = (stops: ReadonlyArray<Stop | undefined>): Stop | undefined =>
  stops.reduce(
    (latest, stop) => (stop !== undefined && (latest === undefined || isLater(stop, latest)) ? stop : latest),
    undefined,
  )

/** Twice what can wait in GitHub's longest queue. To forget an older entry costs a lookup, and loses no request. */
const mostRemembered = 200

const withClosed = (covers: Covers | undefined, closed: Receipt["closed"]): Covers | undefined => {
  if (covers === undefined || closed === undefined) return covers
  const close = (one: KnownFinding) => ({ ...one, closed: one.closed ?? closed.find(({ id }) => id === one.id)?.how })
  return { ...covers, findings: covers.findings.map(close) }
}

/** All that is recorded up to and including a receipt. */
export const recordedBy = ({ before, ...own }: Receipt): Recorded => ({
  fates: [...before.fates, ...own.fates].slice(-mostRemembered),
  refused: [...before.refused, ...own.refused].slice(-mostRemembered),
  consumed: [...before.consumed, ...own.consumed].slice(-mostRemembered),
  stop: latestStop([before.stop, own.stop]),
  covers: withClosed(before.covers ?? own.covers, own.closed),
  cost: addCost(before.cost, own.cost),
})

const mostJobs = 20

export const jobRecordOf = ({ id, cost, work }: Receipt): JobRecord => ({ id, cost, work })

/** The receipt that follows `last`. A job's later receipt replaces its cost, so no cost is ever counted twice. */
export const nextReceipt = (last: Receipt | undefined, own: Omit<Receipt, "v" | "seq" | "before">): Receipt => {
  const recorded = last === undefined ? nothingRecorded : recordedBy(last)
  const cost = last?.id === own.id ? last.before.cost : recorded.cost
  const isNewest = (own.covers?.serial ?? -1) >= (recorded.covers?.serial ?? 0)
  const jobs =
    last === undefined || last.id === own.id
      ? last?.before.jobs
      : [...(last.before.jobs ?? []), jobRecordOf(last)].slice(-mostJobs)
  const work = own.work ?? (last?.id === own.id ? last.work : undefined)
  const before = { ...recorded, cost, covers: isNewest ? undefined : recorded.covers, jobs }
  return { v: 2, seq: Math.max(last?.seq ?? 0, 0) + 1, ...own, work, before }
}

const dollars = (usd: number) => (usd > 0 && usd < 0.005 ? "under $0.01" : `$${usd.toFixed(2)}`)

export const describeCost = ({ tokens, usd }: Cost): string =>
  `${usd === undefined ? "" : `${dollars(usd)}, `}${tokens.toLocaleString("en-US")} tokens`
