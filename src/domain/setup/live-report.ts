import { type Cost, describeCost } from "../receipt/receipt.ts"
import { paragraphs } from "../text/words.ts"
import { liveChecks } from "./live-checks.ts"
import { type Evidence, lastLook } from "./live-evidence.ts"
import type { Outcome } from "./live-outcome.ts"

interface Row extends Outcome {
  readonly name: string
  readonly assumption: string
  /** Only if it failed. */
  readonly remedy?: string
}

/** It holds our own words and some numbers, and nothing that came from the repository, so anyone may read it. */
export interface LiveReport {
  readonly ok: boolean
  readonly checks: ReadonlyArray<Row>
  readonly stopped: string | undefined
  readonly cleanedUp: boolean
  /** Of the review that was watched. */
  readonly cost: Cost
}

export const reportOf = (evidence: Evidence, cleanedUp: boolean): LiveReport => {
  const checks = liveChecks.map(({ name, assumption, remedy, judge }): Row => {
    const outcome = judge(evidence)
    return { name, assumption, ...outcome, ...(outcome.status === "failed" && { remedy }) }
  })
  const { stopped } = evidence
  const ok = cleanedUp && stopped === undefined && checks.every(({ status }) => status !== "failed")
  return { ok, checks, stopped, cleanedUp, cost: lastLook(evidence)?.ledger.cost ?? { tokens: 0 } }
}

const headings = { held: "Held", unobserved: "Not observed", failed: "Failed" }

const lines = ({ name, assumption, note, remedy }: Row) =>
  [`- ${name}: ${assumption}`, note, ...(remedy === undefined ? [] : [remedy])].join("\n  ")

/** Markdown that also reads well in a terminal, where the failures are the last to scroll away. */
export const renderLiveReport = ({ checks, stopped, cleanedUp, cost }: LiveReport, heading: string): string => {
  const groups = Object.entries(headings).map(([status, title]) => ({
    title,
    rows: checks.filter((row) => row.status === status),
  }))
  const counts = groups.map(({ title, rows }) => `${rows.length} ${title.toLowerCase()}`).join(", ")
  return paragraphs(
    `## ${heading}`,
    ...groups.map(({ title, rows }) => rows.length > 0 && `### ${title}\n\n${rows.map(lines).join("\n")}`),
    stopped && `The test ended early. ${stopped}`,
    !cleanedUp && "The pull request, its branch or a run of it is left over.",
    `${counts}. The review cost ${describeCost(cost)}.`,
  )
}
