import type { Finding } from "../agent/result.ts"
import { findingMarker } from "../receipt/posted-findings.ts"
import type { Links } from "../text/links.ts"
import { escapeMarkdown, truncateMarkdown } from "../text/markdown.ts"
import { codeSpan } from "../text/markdown-line.ts"
import { paragraphs } from "../text/words.ts"
import { type Anchor, anchorOf, fence, replacementOf } from "./suggestion.ts"

const findingLimit = 8000

const linesOf = ({ line, startLine }: Anchor) => (startLine === undefined ? `${line}` : `${startLine}-${line}`)

/** A suggestion that cannot be committed is shown as plain code. */
const describeReplacement = (code: string | undefined) => {
  if (code === undefined) return undefined
  return code === "" ? "Suggested: delete these lines." : `Suggested code, to apply by hand:\n\n${fence(code, "")}`
}

export const renderFinding = (id: string, finding: Finding, links: Links, committable: boolean): string => {
  const { severity, category, file, description, remediation } = finding
  const [anchor, code] = [anchorOf(finding), replacementOf(finding)]
  const heading = [
    `**${severity}**`,
    ...(category ? [codeSpan(category.slice(0, 60))] : []),
    codeSpan(file.slice(0, 1000) + (anchor === undefined ? "" : `:${linesOf(anchor)}`)),
  ]
  const inert = (text = "") => truncateMarkdown(escapeMarkdown(text, links), findingLimit).trim()
  return paragraphs(
    `${findingMarker(id)}\n${heading.join(" · ")}`,
    inert(paragraphs(description, remediation)),
    committable && code !== undefined ? fence(code, "suggestion") : inert(describeReplacement(code)),
  )
}
