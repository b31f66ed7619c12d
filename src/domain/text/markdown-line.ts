import { type Links, noLinks, targetOf } from "./links.ts"
import { sanitize } from "./sanitize.ts"

/*
 * Safety here does not rest on parsing as GitHub does. What could act is respelled as a character reference, which
 * no context can turn back into syntax. Code spans and allowed links are kept, each where nothing can take in its start
 * or add to its end.
 */

/** GitHub's parser miscounts longer runs of backticks. */
export const longestFence = 64

const tooLong = new RegExp(`\`{${longestFence - 1}}(?=\`)`, "g")

/** Sanitized text, with LF line ends. */
export const tidy = (text: string): string => sanitize(text).replace(/\r\n?/g, "\n").replace(tooLong, "$& ")

/** Markers are found by search, so even in code their hyphens become U+2010, which looks the same. */
export const unmark = (code: string): string =>
  code.replace(/<!--(?=\s*(?:fullsend|flightsteer)\s*:)/gi, "<!\u2010\u2010")

/** Backticks enough to enclose this code. */
export const fenceFor = (code: string, least: number): string =>
  "`".repeat((code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least))

const reference = (character: string) => (character === "<" ? "&lt;" : `&#${character.charCodeAt(0)};`)

/** Any text as one inline code span. */
export const codeSpan = (text: string): string => {
  const content = unmark(tidy(text).replaceAll("\n", " ")) || " "
  const fence = fenceFor(content, 1)
  const pad = /^[` ]|[` ]$/.test(content) && content.trim() !== "" ? " " : ""
  return `${fence}${pad}${content}${pad}${fence}`
}

const active = new RegExp(
  [
    "`",
    String.raw`<(?! )`, // HTML
    String.raw`!(?=\[)`, // an image
    "~(?=~~)", // a fence
    String.raw`(?<=\])[:(]`, // a link, its definition, or a footnote's
    String.raw`:(?=//(?! ))|(?<=www)\.(?! )`, // a bare URL
  ].join("|"),
  "gi",
)

/** GitHub finds mentions and e-mail addresses after it has read references, so those get a zero-width space. */
const atSign = /(?:(?<![a-z0-9])@|@(?=[\w.-]*[&\\]|[\w-]*\.[\w.-]*[a-z])|&#0*64;|&#x0*40;|&commat;)(?! |&#8203;)/gi

/** Text in which nothing acts, and nothing is a link. */
const prose = (text: string) =>
  text
    .replace(/\\(.)/g, (pair, next: string) => (next === "@" ? next : "`<!~:".includes(next) ? reference(next) : pair))
    .replace(active, reference)
    .replace(atSign, "$&&#8203;")

/** Prose that cannot escape the code or the link after it, nor make an image of it. */
const proseBefore = (text: string) =>
  prose(text).replace(/\\.|[\\!]$/g, (found) => (found.length === 1 ? reference(found) : found))

const codeOrEscape = /\\`+|\\[!-/:-@[-`{-~]|(?<fence>`+)(?!`).*?[^`]\k<fence>(?!`)|`+/g

/** A line's code spans, in order. */
export const codeSpans = (line: string): ReadonlyArray<{ readonly start: number; readonly end: number }> =>
  [...line.matchAll(codeOrEscape)]
    .filter((match) => match.groups?.fence !== undefined)
    .map((match) => ({ start: match.index, end: match.index + match[0].length }))

const inUrl = /[^\s<>`"\\|[\]()\u3000-\u303f\uff01-\uff1f]/.source

const tokens = new RegExp(
  [
    codeOrEscape,
    // `[label](address "title")`. Without a mark of an address it is more likely a call, as in `handlers[name](event)`.
    /!?\[(?<label>(?:`[^`]+`(?!`)|\\.|[^[\]`\\|]){0,300})\]\( ?(?=[^\s)]{0,2000}[/:.#])<?(?<address>(?:[^\s()<>]|\([^\s()]*\)){1,2000})>?(?: "[^"]*")? ?\)/,
    /<(?<bracketed>(?:[a-z][a-z+.-]+:\/\/|mailto:|xmpp:|[\w.+-]+@)[^\s<>`\\]+)>/,
    new RegExp(String.raw`(?<url>(?<![a-z])(?:[a-z]+://|www\.)(?:${inUrl}|\(${inUrl}*\)){1,2000}(?<![.,:;!?*_~']))`),
    /(?<mail>(?<![a-z0-9])(?:mailto:|xmpp:)?[a-z0-9][\w.+-]{0,63}@[\w-]+\.[\w.-]*[a-z](?![a-z0-9]))/,
    // GitHub's short forms for an issue and a commit.
    /(?<![\w/.-])(?<repository>[a-z0-9-]+\/[\w.-]+)(?:#\d+|@[0-9a-f]{7,40})\b/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gi",
)

/** In a table a bar ends the cell even inside a code span. */
const escapeBars = (span: string) => span.replace(/\\+\|?|\|/g, (run) => (run.endsWith("|") ? "\\|" : run))

/** A bare URL takes in all up to the next space, except for closing punctuation. */
const endsUrl = /^(?:[.,:;!?*_)'"]|~(?!~~))*(?:[ \t]|$)/

const inline = (line: string, links: Links, inTable: boolean): string => {
  const done: Array<string> = []
  /** Prose is escaped only once it is whole, since two harmless parts can make one that acts. */
  let pending = ""
  const keep = (markup: string) => {
    done.push(pending === "" && done.at(-1)?.endsWith("`") ? " " : proseBefore(pending), markup)
    pending = ""
  }
  const keepCode = (span: string) => keep(inTable ? escapeBars(span) : span)

  const link = (label: string, address: string, target: string | undefined) => {
    if (target !== undefined) return keep(`[${inline(label || address, noLinks, inTable)}](${target})`)
    if (label === "" || label === address) return keepCode(codeSpan(address))
    read(`${label} (`, noLinks)
    keepCode(codeSpan(address))
    pending = ")"
  }

  const bareUrl = (url: string, target: string | undefined, rest: string) =>
    target === undefined ? keepCode(codeSpan(url)) : keep(endsUrl.test(rest) ? target : `${target} `)

  const read = (text: string, allowed: Links): void => {
    let at = 0
    for (const { 0: token, index, groups = {} } of text.matchAll(tokens)) {
      const { fence, label = "", address, bracketed, url = bracketed, mail, repository } = groups
      pending += text.slice(at, index)
      at = index + token.length
      if (fence) keepCode(unmark(token))
      else if (address) link(label, address, targetOf(address, allowed))
      else if (url) bareUrl(url, targetOf(url, allowed, "bare"), text.slice(at))
      else if (mail || (repository && !targetOf(`/${repository}`, allowed))) keepCode(codeSpan(token))
      else pending += token
    }
    pending += text.slice(at)
  }

  read(line, links)
  return done.join("") + prose(pending)
}

/** Makes one tidy line inert that is not part of a code block. A link that `links` does not allow is shown as code. */
export const escapeLine = (line: string, links: Links, inTable: boolean): string =>
  inline(line, links, inTable).replace(/^(\s*)\/(?=[a-z])/i, "$1&#47;")

/** The start of a text, never ending in half a character. */
export const head = (text: string, length: number): string =>
  text.slice(0, Math.max(length, 0)).replace(/[\ud800-\udbff]$/, "")

/** Plain text on one line of at most `limit` characters, ending in an ellipsis if it was longer. Not for Markdown. */
export const clip = (text: string, limit: number): string => {
  const line = sanitize(text)
    .replace(/[\t-\r ]+/g, " ")
    .trim()
  return line.length <= limit ? line : `${head(line, limit - 1).trimEnd()}…`
}

/** Inert Markdown that can stand inside a line of ours, and shows at most `limit` characters. */
export const oneLine = (text: string, limit: number): string => escapeLine(tidy(clip(text, limit)), noLinks, false)
