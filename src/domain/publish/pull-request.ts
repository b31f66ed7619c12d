/** What a stage writes into the pull request that it opens, and says of it on the issue. */

import type { Links } from "../text/links.ts"
import { escapeMarkdown, truncateMarkdown } from "../text/markdown.ts"
import { descriptionOf, footerOf } from "./proposal.ts"
import { bodyLimit } from "./publication.ts"

const closing =
  /\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?)[*_:\s]+(?=[*_[<]*(?:(?:[\w.-]+\/[\w.-]+)?#|GH-|https?:\/\/\S+\/(?:issues|pull)\/)\d)/gi

/** A merge closes each issue that follows such a word, and the agent's text must close none. */
const closingNothing = (text: string) => text.replace(closing, (found) => `${found}issue `)

export interface Description {
  readonly issue: number
  readonly askedBy: ReadonlyArray<string>
  /** The agent's Markdown. */
  readonly text: string
  /** The runner's own sentences. */
  readonly remarks: ReadonlyArray<string | false>
  readonly links: Links
}

export const renderDescription = ({ issue, askedBy, text, remarks, links }: Description): string => {
  const footer = footerOf(askedBy, remarks)
  const escaped = closingNothing(escapeMarkdown(text, links))
  return descriptionOf(issue, truncateMarkdown(escaped, bodyLimit - footer.length), footer)
}

export const issueChanged = (command: string): string =>
  `The issue has changed since the request, and this work follows its text as it stood then. To take the new text in, comment \`${command}\` on the issue.`

/** A model may fill in a field that it has no use for. */
export const isQuestion = (text: string): boolean => !/^(?:none|no|n\/?a|null|no questions?|-)?\.?$/i.test(text.trim())
