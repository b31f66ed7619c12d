/** What the runner says in a review's body: the verdict, and what has become of earlier findings. */
import type { Item } from "../item/item.ts"
import { placeOf } from "../item/thread.ts"
import { postedFindings } from "../receipt/posted-findings.ts"
import type { Covers, KnownFinding } from "../receipt/receipt.ts"
import type { Harness } from "../stage/harness.ts"
import type { Links } from "../text/links.ts"
import { codeSpan, oneLine } from "../text/markdown-line.ts"
import { paragraphs } from "../text/words.ts"
import { type compareFindings, gravestFirst, openFindings } from "./finding.ts"
import { describeOpen, verdictOf } from "./verdict.ts"

/** Such as "**Changes needed** · 2 open findings: 1 high, 1 low". */
export const headline = (harness: Harness, covers: Covers, item: Item, stale: boolean): string => {
  const verdict = verdictOf(harness, covers, item)
  const withoutChanges = verdict === "approve" && !stale ? "Looks good" : "No changes requested"
  const words = verdict === "request-changes" ? "Changes needed" : covers.partial ? "Incomplete" : withoutChanges
  return `**${words}** · ${describeOpen(openFindings(item, covers))}`
}

/** The most characters that one list takes. */
const listLimit = 8000

/** Each earlier finding by its title, which links to where it was posted. */
export const renderEarlier = (
  item: Item,
  { repository }: Links,
  { open, graver, fixed }: Pick<ReturnType<typeof compareFindings>, "open" | "graver" | "fixed">,
): string => {
  const posted = postedFindings(item)
  // A link in a notification's e-mail needs the whole address.
  const page = repository === undefined ? "" : `${repository}/pull/${item.number}`
  const entry = (finding: KnownFinding) => {
    const { id, severity, file, line } = finding
    const fragment = posted.get(id)?.fragment
    const title = oneLine(finding.title, 100) || "A finding"
    const label = graver.some((one) => one.id === id) ? `is now **${severity}**` : `**${severity}**`
    return `- ${fragment ? `[${title}](${page}#${fragment})` : title} · ${label} · ${codeSpan(placeOf(file, line))}`
  }
  const list = (heading: string, findings: ReadonlyArray<KnownFinding>) => {
    const entries = gravestFirst(findings).map(entry)
    const shown = entries.filter((_, index) => entries.slice(0, index + 1).join("\n").length <= listLimit)
    const more = shown.length < entries.length ? [`- and ${entries.length - shown.length} more`] : []
    return findings.length > 0 && [heading, ...shown, ...more].join("\n")
  }
  return paragraphs(list("Still open from earlier reviews:", open), list("Fixed since the last review:", fixed))
}

export const howToAskForFix = (command: string): string =>
  `<sub>To have the findings fixed, comment ${codeSpan(command)}.</sub>`
