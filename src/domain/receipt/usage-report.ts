import { Array as Arr, DateTime } from "effect"
import { addCost, noCost } from "./receipt.ts"
import type { Spending } from "./spending.ts"

export interface Totals {
  /** Null if no run reported a price. */
  readonly usd: number | null
  readonly tokens: number
  readonly runs: number
  /** Runs whose agent took an update while it worked. */
  readonly steered: number
  /** Runs whose agent built on an earlier result. */
  readonly warm: number
  /** Runs that started no agent. */
  readonly skipped: number
}

const totalsOf = (all: ReadonlyArray<Spending>): Totals => {
  const { usd, tokens } = all.map(({ cost }) => cost).reduce(addCost, noCost)
  const runs = all.filter(({ isRun }) => isRun)
  return {
    usd: usd === undefined ? null : Number(usd.toFixed(6)),
    tokens,
    runs: runs.length,
    steered: runs.filter(({ steers = 0 }) => steers > 0).length,
    warm: runs.filter(({ start }) => start === "warm").length,
    skipped: runs.filter(({ start, cost }) => start === undefined && cost.tokens === 0).length,
  }
}

/** The date of the week's Monday, in UTC. */
const weekOf = ({ at }: Spending) =>
  DateTime.formatIsoDateUtc(DateTime.startOf(DateTime.unsafeMake(at * 1000), "week", { weekStartsOn: 1 }))

const costliestFirst = (a: Totals, b: Totals) => (b.usd ?? 0) - (a.usd ?? 0) || b.tokens - a.tokens

/** Sums the runs since a time, in all and by stage, item and week. */
export const usageReport = (all: ReadonlyArray<Spending>, since: number) => {
  const recent = all.filter(({ at }) => at * 1000 >= since)
  const by = <Label extends object>(label: (spending: Spending) => Label) =>
    Object.values(Arr.groupBy(recent, (one) => JSON.stringify(label(one)))).map((group) => ({
      ...label(group[0]),
      ...totalsOf(group),
    }))
  return {
    total: totalsOf(recent),
    stages: by(({ stage }) => ({ stage })).toSorted(costliestFirst),
    items: by(({ item }) => ({ item })).toSorted(costliestFirst),
    weeks: by((spending) => ({ week: weekOf(spending) })).toSorted((a, b) => a.week.localeCompare(b.week)),
  }
}

const hoursIn: Readonly<Record<string, number>> = { h: 1, d: 24, w: 7 * 24 }

/** The time that `36h`, `30d`, `4w` or `2027-01-31` stands for. */
export const parseSince = (text: string, now: number): number | undefined => {
  const [, count, unit = ""] = /^([1-9]\d{0,5})([hdw])$/.exec(text) ?? []
  const hours = hoursIn[unit]
  if (hours !== undefined) return Math.max(0, now - Number(count) * hours * 3_600_000)
  const date = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : Number.NaN
  // `Date.parse` takes 30 February for a day in March.
  return date <= now && new Date(date).toISOString().startsWith(text) ? Math.max(0, date) : undefined
}
