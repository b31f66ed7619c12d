import { Array as Arr } from "effect"
import type { Finding, Results } from "../agent/result.ts"
import type { Item } from "../item/item.ts"
import { placeOf } from "../item/thread.ts"
import { isResolved, postedFindings } from "../receipt/posted-findings.ts"
import { Covers, KnownFinding, Severity, severities } from "../receipt/receipt.ts"
import { codeSpan } from "../text/markdown-line.ts"
import { isSameFault } from "./same-fault.ts"

/** A finding that an earlier review posted, and that is not fixed. */
export interface EarlierFinding extends KnownFinding {
  /** As it was posted, or its title if that post is gone. */
  readonly text: string
  /** It was withdrawn or dismissed, or a person who may do so has resolved its thread. */
  readonly resolved: boolean
}

export const isGraver = (a: Severity, b: Severity): boolean => severities.indexOf(a) < severities.indexOf(b)

export const gravestFirst = <F extends { readonly severity: Severity }>(findings: ReadonlyArray<F>): ReadonlyArray<F> =>
  findings.toSorted((a, b) => severities.indexOf(a.severity) - severities.indexOf(b.severity))

export const earlierFindings = (item: Item, covers: Covers | undefined): ReadonlyArray<EarlierFinding> => {
  const posted = postedFindings(item)
  return (covers?.findings ?? []).map((finding) => {
    const { text, thread } = posted.get(finding.id) ?? {}
    const heading = `**${finding.severity}** · ${codeSpan(placeOf(finding.file, finding.line))}`
    return {
      ...finding,
      text: text ?? `${heading}\n\n${finding.title}`,
      resolved: finding.closed !== undefined || (finding.inline === true && isResolved(item, thread)),
    }
  })
}

export const openFindings = (item: Item, covers: Covers | undefined): ReadonlyArray<EarlierFinding> =>
  earlierFindings(item, covers).filter(({ resolved }) => !resolved)

/** A posted finding is a heading, the description and then the remedy, and either text may have several paragraphs. */
const saysTheSame = ({ file, text }: EarlierFinding, report: Finding): boolean => {
  const parts = text.split("\n\n").slice(1, 20)
  return (
    file === report.file && parts.some((_, last) => isSameFault(parts.slice(0, last + 1).join(" "), report.description))
  )
}

/** The gravest first, and each once. The same words on another line are another finding. */
const distinct = (findings: ReadonlyArray<Finding>): ReadonlyArray<Finding> => {
  const byPlace = new Map<string, ReadonlyArray<Finding>>()
  return gravestFirst(findings).filter((finding) => {
    const place = placeOf(finding.file, finding.line)
    const others = byPlace.get(place) ?? []
    // A result with thousands of findings on one line must not take quadratic time.
    if (others.slice(-20).some(({ description }) => isSameFault(description, finding.description))) return false
    byPlace.set(place, [...others.slice(-20), finding])
    return true
  })
}

/** Sorts a result's findings against the earlier ones. Lines shift, so an earlier one matches the nearest report of it. */
export const compareFindings = (
  earlier: ReadonlyArray<EarlierFinding>,
  { findings, fixed: fixedIds }: Results["review"],
) => {
  const fresh = new Set(distinct(findings))
  const outcomes = earlier
    .toSorted((a, b) => Number(a.resolved) - Number(b.resolved))
    .map((finding) => {
      const distance = ({ line = 0 }: Finding) => Math.abs(line - (finding.line ?? 0))
      const [report] = [...fresh]
        .filter((one) => saysTheSame(finding, one))
        .toSorted((a, b) => distance(a) - distance(b))
      if (report === undefined) return { finding, now: fixedIds.includes(finding.id) ? "fixed" : "same" }
      const graver = isGraver(report.severity, finding.severity)
      // The person accepted a lesser risk, so the graver report is posted in its place.
      if (graver && finding.resolved) return { finding, now: "replaced" }
      fresh.delete(report)
      return graver ? { finding: { ...finding, severity: report.severity }, now: "graver" } : { finding, now: "same" }
    })
  const those = (...states: ReadonlyArray<string>) =>
    outcomes.filter(({ now }) => states.includes(now)).map(({ finding }) => finding)
  const [open, resolved] = Arr.partition(those("same", "graver"), (finding) => finding.resolved)
  return {
    fresh: [...fresh],
    open,
    resolved,
    graver: those("graver"),
    fixed: those("fixed").filter((one) => !one.resolved),
  }
}
