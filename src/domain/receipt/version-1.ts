/** The unsigned receipts that 0.1.0 wrote, and their migration. */

import { Array as Arr, Option, Schema } from "effect"
import type { FollowUp } from "../item/follow-up.ts"
import { type Item, type Post, sameLogin } from "../item/item.ts"
import { canCommit, type Harness } from "../stage/harness.ts"
import { type Entry, isOurs, jobTokenLogins, type Ledger, type Logins, readLedger, signedEntries } from "./ledger.ts"
import { isResolved, postedFindings, titleOf } from "./posted-findings.ts"
import { Covers, type KnownFinding, nextReceipt, Recorded, Severity, type Work } from "./receipt.ts"
import { type Signer, unverified } from "./signer.ts"

const Version1 = Schema.suspend(() =>
  Schema.Struct({
    v: Schema.Literal(1),
    /** `<run id>.<attempt>.<n>`, for a job's nth receipt. */
    id: Schema.String.pipe(Schema.pattern(/^\d+\.\d+\.\d+$/)),
    item: Schema.Number,
    stage: Schema.String,
    ...Recorded.fields,
    covers: Schema.optional(Schema.Struct({ ...Covers.fields, findings: Schema.Array(Schema.String) })),
  }),
)

export interface Unsigned {
  readonly receipt: typeof Version1.Type
  readonly runId: number
  readonly attempt: number
  /** Absent for a commit's trailer, which only someone who can push could write. */
  readonly post: Post | undefined
  /** A result carried its receipt's data too, and its job then posted the receipt as a comment of its own. */
  readonly place: "review" | "comment" | "commit" | "own-comment"
}

const decode = Schema.decodeUnknownOption(Schema.parseJson(Version1))

const patterns = {
  receipt: /^(?:<!-- fullsend:steer consumed=[\d,]* head=[0-9a-f]* -->\n)?<!-- flightsteer:receipt (\{[^\n>]*\}) -->/,
  result: /^<!-- flightsteer:result (\{[^\n>]*\}) -->/,
  trailer: /\nFlightsteer-Result: (\{[^\n]*\})\s*$/,
}

/** Anyone who can post under our login can add to these, so a job checks only so many, and the oldest. */
const mostUnsigned = 200

/**
 * The unsigned receipts that may count. There are none once the item has a verified receipt, because the first of those
 * records all that they held. A signed receipt that fails verification is forged or has an earlier key, so it rules out
 * only the unsigned ones that were posted after it.
 */
export const unsignedOn = (
  item: Item,
  harness: Pick<Harness, "stage" | "publish">,
  logins: Logins | undefined,
  signer: Pick<Signer, "verify">,
): ReadonlyArray<Unsigned> => {
  if (signedEntries(item, harness, signer).length > 0) return []
  const signed = new Set(signedEntries(item, harness, unverified).map(({ post }) => post))
  const firstSignedAt = Math.min(
    ...[...item.reviews, ...item.comments].flatMap((post) => (signed.has(post) ? post.createdAt : [])),
  )
  const read = (pattern: RegExp, text: string, place: Unsigned["place"], post?: Post): ReadonlyArray<Unsigned> =>
    Option.toArray(Option.flatMap(Option.fromNullable(pattern.exec(text)?.[1]), decode))
      .filter((receipt) => receipt.stage === harness.stage && receipt.item === item.number)
      .map((receipt) => {
        const [runId = 0, attempt = 0] = receipt.id.split(".").map(Number)
        return { receipt, runId, attempt, place, post }
      })
  const unedited = (posts: ReadonlyArray<Post>) =>
    posts.filter(
      ({ author, edit, createdAt }) => edit === undefined && createdAt < firstSignedAt && isOurs(logins, author),
    )
  const byJob = unedited(item.comments).filter(({ author }) => sameLogin(author, logins?.job ?? ""))
  const commits = logins !== undefined && canCommit(harness) && item.pull?.fork === false ? item.pull.commits : []
  const all = [
    ...byJob.flatMap((post) => read(patterns.receipt, post.body, "own-comment", post)),
    ...commits.flatMap(({ sha, message }) => read(patterns.trailer, message, "commit").map((one) => atHead(one, sha))),
    ...unedited(item.comments).flatMap((post) => read(patterns.result, post.body, "comment", post)),
    ...unedited(item.reviews).flatMap((post) => read(patterns.result, post.body, "review", post)),
  ]
  return all.slice(0, mostUnsigned)
}

/** A commit cannot name itself. */
const atHead = ({ receipt: { covers, ...receipt }, ...rest }: Unsigned, head: string): Unsigned => ({
  ...rest,
  receipt: { ...receipt, covers: covers && { ...covers, state: { ...covers.state, head } } },
})

/** Whether the job that a receipt names, which is one of `jobs`, has ended and was running when it was posted. */
export const wasPostedByItsJob = ({ runId, attempt, post }: Unsigned, jobs: ReadonlyArray<FollowUp>): boolean =>
  jobs.some(({ startedAt = Infinity, ended, ...job }) => {
    const at = post?.createdAt ?? startedAt
    return job.runId === runId && job.attempt === attempt && ended !== undefined && startedAt <= at && at <= ended.at
  })

/** Version 1 held only the ids of the open findings. The rest is in each finding's heading. */
const findingsOf = (
  item: Item,
  open: ReadonlyArray<string>,
  everOpen: ReadonlyArray<string>,
): ReadonlyArray<KnownFinding> => {
  const posted = postedFindings(item)
  const resolved = everOpen.filter((id) => isResolved(item, posted.get(id)?.thread))
  return Arr.dedupe([...resolved, ...open]).map((id) => {
    const { text = "", thread } = posted.get(id) ?? {}
    const [heading = "", title = "Its post was deleted."] = text.split("\n\n")
    const [, severity, file = "", line] = /^\*\*(\w+)\*\*.* · `+ ?(.*?)(?::(\d+))? ?`+$/.exec(heading) ?? []
    return {
      id,
      // In doubt, it holds up a merge.
      severity: Schema.is(Severity)(severity) ? severity : "high",
      file,
      line: line === undefined ? undefined : Number(line),
      title: titleOf(title),
      inline: thread !== undefined,
    }
  })
}

/** The same receipts in today's form. They are numbered up to 0, so that any signed one is newer. */
export const migrate = (item: Item, unsigned: ReadonlyArray<Unsigned>): ReadonlyArray<Entry> => {
  const everOpen = unsigned.flatMap(({ receipt }) => receipt.covers?.findings ?? [])
  const each = Arr.dedupeWith(unsigned, (a, b) => a.receipt.id === b.receipt.id)
  const entries: Array<Entry> = []
  for (const [index, { receipt: old, runId, post, place }] of each.entries()) {
    const covers = old.covers && { ...old.covers, findings: findingsOf(item, old.covers.findings, everOpen) }
    const { v: _, ...own } = old
    // Version 1 did not count steers. A job that took in a later run than its own most likely got it as one.
    const work: Work = {
      at: Math.floor((post?.createdAt ?? item.createdAt) / 1000),
      ...(old.cost.tokens > 0 && {
        start: covers?.warm ? "warm" : "cold",
        steers: old.consumed.filter((run) => run > runId).length,
      }),
    }
    const receipt = {
      ...nextReceipt(entries.at(-1)?.receipt, { ...own, covers, work, pending: [] }),
      seq: index + 1 - each.length,
    }
    const result = unsigned.find(
      (one) => one.receipt.id === old.id && (one.place === "review" || one.place === "comment"),
    )
    entries.push({
      receipt,
      place: result?.place === "review" ? "review" : result ? "comment" : place === "commit" ? "commit" : "status",
      post: result?.post,
      finished: place === "own-comment",
    })
  }
  return entries
}

/** The ledger as a command on a workstation shows it. With no key, it takes each bot's receipt at its word. */
export const readWithoutKey = (item: Item, harness: Pick<Harness, "stage" | "publish">): Ledger =>
  readLedger(item, harness, unverified, migrate(item, unsignedOn(item, harness, jobTokenLogins, unverified)))
