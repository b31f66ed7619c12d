/** The runner's own words in and about a pull request that it opens. */
import type { Links } from "../text/links.ts"
import { codeSpan } from "../text/markdown-line.ts"
import { paragraphs, sentences } from "../text/words.ts"

/** The last paragraph of a description. `remarks` are the runner's own sentences. */
export const footerOf = (askedBy: ReadonlyArray<string>, remarks: ReadonlyArray<string | false> = []): string => {
  const names = [...new Set(askedBy)].map((login) => codeSpan(`@${login}`)).join(", ")
  return sentences(`Written by Flightsteer${names && ` at the request of ${names}`}.`, ...remarks)
}

/** `text` is escaped Markdown. */
export const descriptionOf = (issue: number, text: string, footer: string): string =>
  paragraphs(`Closes #${issue}.`, text, "---", footer)

/** GitHub refuses an address of more than 8 KB. */
const longestQuery = 6000

const encode = (text: string) =>
  encodeURIComponent(text).replace(/[()!*'_~]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`)

/** For a pull request that we may not open: a link to the form, filled in. */
export const linkToOpen = (
  { repository = "" }: Links,
  pull: { readonly base: string; readonly branch: string; readonly title: string; readonly body: string },
): string => {
  const [closes = ""] = pull.body.split("\n", 1)
  const body = encode(pull.body).length < longestQuery ? pull.body : closes
  const sides = [pull.base, pull.branch].map((name) => name.split("/").map(encode).join("/")).join("...")
  return `[Open the pull request](${repository}/compare/${sides}?quick_pull=1&title=${encode(pull.title)}&body=${encode(body)})`
}

export const openingSetting =
  "To let Flightsteer open them, turn on **Allow GitHub Actions to create and approve pull requests**, under Settings → Actions → General."
