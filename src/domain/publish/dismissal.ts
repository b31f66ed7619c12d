/** What a `/fs-dismiss` closes, and what it is told. */
import type { Request } from "../decide/request.ts"
import { dismissCommand } from "../item/command.ts"
import type { Item } from "../item/item.ts"
import { placeOf } from "../item/thread.ts"
import { findingIn } from "../receipt/finding-threads.ts"
import { postedFindings } from "../receipt/posted-findings.ts"
import type { KnownFinding } from "../receipt/receipt.ts"
import { codeSpan } from "../text/markdown-line.ts"
import { listSome, paragraphs, sentences } from "../text/words.ts"
import { describeOpen } from "./verdict.ts"

export interface Dismissal {
  readonly request: Request
  readonly findings: ReadonlyArray<KnownFinding>
  /** The word at which the names end, if it may have been meant for one. */
  readonly unknown?: string | undefined
}

const everything = /^all(?:\s+(?:of them|findings))?\s*(?:$|[\n.,;:!–—-])/i

/** Whether a word names a finding: by its file, its place then or now, the link to its thread, or its id. */
const namer = (item: Item) => {
  const posted = postedFindings(item)
  return (word: string, { id, file, line }: KnownFinding): boolean => {
    const { thread } = posted.get(id) ?? {}
    const places = [file, placeOf(file, line), placeOf(file, thread?.line)]
    const linked = /#(?:discussion_)?r(\d+)$/.exec(word)?.[1]
    const place = word.replace(/:\d+[-–](\d+)$/, ":$1")
    return word === id || places.includes(place) || thread?.posts.some((post) => `${post.id}` === linked) === true
  }
}

/** The names come first, and the reason that may follow them names nothing. `known` are the findings that are not fixed. */
export const dismissalOf = (item: Item, known: ReadonlyArray<KnownFinding>, request: Request): Dismissal => {
  if (request.thread !== undefined)
    return { request, findings: known.filter(({ id }) => id === findingIn(item, request.thread)?.id) }
  if (everything.test(request.text)) return { request, findings: known }
  const names = namer(item)
  const words = request.text
    .split(/[\s,;]+/)
    .map((word) => word.replace(/^[`<("']+|[`>)"'.:]+$/g, ""))
    .filter((word) => !["", "and", "-", "*"].includes(word))
  const end = words.findIndex((word) => !known.some((finding) => names(word, finding)))
  const given = end < 0 ? words : words.slice(0, end)
  const next = words[end]
  return {
    request,
    findings: known.filter((finding) => given.some((word) => names(word, finding))),
    unknown: end === 0 || /[/.:#]/.test(next ?? "") ? next : undefined,
  }
}

const places = (findings: ReadonlyArray<KnownFinding>) =>
  listSome(findings.map(({ file, line }) => codeSpan(placeOf(file, line))))

/** `open` are the findings that stand afterwards. */
export const renderDismissal = (
  { request, findings, unknown }: Dismissal,
  open: ReadonlyArray<KnownFinding>,
): string => {
  const done = request.thread
    ? findings.length > 0
      ? `Dismissed by ${codeSpan(request.by)}.`
      : "This finding is no longer open."
    : findings.length > 0 && `${codeSpan(request.by)} dismissed ${places(findings)}.`
  const needsHelp = request.thread === undefined && open.length > 0 && (unknown !== undefined || findings.length === 0)
  return paragraphs(
    sentences(
      done,
      unknown !== undefined && `${codeSpan(unknown.slice(0, 100))} names no finding.`,
      `${describeOpen(open)}.`,
    ),
    needsHelp &&
      `To dismiss one, write \`${dismissCommand}\` and its place, or \`all\`. The places are ${places(open)}.`,
  )
}
