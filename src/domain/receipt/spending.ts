/** What each job spent, as far as an item's receipts still show it. */
import { type Item, isBot } from "../item/item.ts"
import { type Entry, jobTokenLogins, signedEntries } from "./ledger.ts"
import { leadingMarkers } from "./markers.ts"
import { addCost, type Cost, jobRecordOf, noCost, type Work } from "./receipt.ts"
import { unverified } from "./signer.ts"
import { migrate, unsignedOn } from "./version-1.ts"

/** One run of one stage. With no `start`, no agent ran in it. */
export interface Spending extends Work {
  readonly item: number
  readonly stage: string
  readonly cost: Cost
  /** False for the cost of runs whose own records are gone. */
  readonly isRun: boolean
}

/** A stage that has since been removed from the settings has cost money too. */
const stagesOn = ({ comments, reviews }: Item): ReadonlySet<string> =>
  new Set(
    [...comments, ...reviews]
      .filter(({ author }) => isBot(author))
      .flatMap(({ body }) => /"stage":"([^"]+)"/.exec(leadingMarkers(body))?.[1] ?? []),
  )

/** Commit trailers are left out: without the key, one that a fork's author wrote would pass. */
const entriesOf = (item: Item, stage: string): ReadonlyArray<Entry> =>
  [
    ...migrate(item, unsignedOn(item, { stage, publish: "comment" }, jobTokenLogins, unverified)),
    ...signedEntries(item, { stage }, unverified),
  ].toSorted((a, b) => a.receipt.seq - b.receipt.seq)

const spendingOfStage = (item: Item, stage: string): ReadonlyArray<Spending> => {
  const receipts = entriesOf(item, stage).map(({ receipt }) => receipt)
  const opened = Math.floor(item.createdAt / 1000)
  // A later record of a job replaces an earlier one.
  const records = receipts.flatMap((receipt) => [...(receipt.before.jobs ?? []), jobRecordOf(receipt)])
  const jobs = [...new Map(records.map((job) => [job.id, job])).values()]

  // A job that skips writes nothing. Its run is named by the job that did its work.
  const wrote = new Set(jobs.map(({ id }) => Number.parseInt(id, 10)))
  const named = receipts.flatMap(({ before, consumed, work }) =>
    [...before.consumed, ...consumed].map((run) => [run, work?.at ?? opened] as const),
  )
  const skipped = [...new Map(named.toReversed())].filter(([run]) => !wrote.has(run))

  const newest = receipts.at(-1)
  const total = newest === undefined ? noCost : addCost(newest.before.cost, newest.cost)
  const known = jobs.map(({ cost }) => cost).reduce(addCost, noCost)
  const rest = { tokens: total.tokens - known.tokens, usd: total.usd && Math.max(0, total.usd - (known.usd ?? 0)) }
  return [
    ...jobs.map(({ cost, work }) => ({ at: opened, ...work, cost, isRun: true })),
    ...skipped.map(([, at]) => ({ at, cost: noCost, isRun: true })),
    ...(rest.tokens > 0 ? [{ at: jobs[0]?.work?.at ?? opened, cost: rest, isRun: false }] : []),
  ].map((spending) => ({ ...spending, item: item.number, stage }))
}

/** With no key, it takes each bot's receipt at its word. */
export const spendingOn = (item: Item): ReadonlyArray<Spending> =>
  [...stagesOn(item)].flatMap((stage) => spendingOfStage(item, stage))
