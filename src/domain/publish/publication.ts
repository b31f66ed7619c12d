import type { Results } from "../agent/result.ts"
import type { Request } from "../decide/request.ts"
import { linkTo } from "../decide/request-ref.ts"
import type { Diff } from "../item/diff.ts"
import { shortSha } from "../item/state.ts"
import { renderTrailer, resultMarkers } from "../receipt/markers.ts"
import type { Receipt } from "../receipt/receipt.ts"
import type { Signer } from "../receipt/signer.ts"
import { commitSubject } from "../text/commit-subject.ts"
import type { Links } from "../text/links.ts"
import { escapeMarkdown, truncateMarkdown } from "../text/markdown.ts"
import { clip, codeSpan } from "../text/markdown-line.ts"
import { listSome, paragraphs } from "../text/words.ts"
import { staleNotice } from "./stale-notice.ts"

/** GitHub takes 65,536 characters. The rest is room for a stale notice that is added later. */
export const bodyLimit = 64_000

/** What every result says of itself, before anything that the agent wrote. */
export interface Header {
  readonly receipt: Receipt
  readonly signer: Signer
  readonly answers: ReadonlyArray<{ readonly request: Request; readonly text: string }>
  /** The stage's command. */
  readonly command: string
  readonly stale: boolean
  readonly links: Links
  /** The diff that the agent was shown, which is an earlier head's if the result is carried over. */
  readonly shownDiff: Pick<Diff, "head" | "omitted"> | undefined
}

export const opening = ({ receipt, signer, command, stale, shownDiff }: Header, headline?: string): string => {
  const head = receipt.covers?.state.head
  const of = head === undefined ? "" : ` of ${shortSha(head)}`
  const title = headline ? `${headline} · Flightsteer ${receipt.stage}${of}` : `**Flightsteer ${receipt.stage}**${of}`
  return paragraphs(
    `${resultMarkers(receipt, signer)}\n${stale ? `${staleNotice(command)}\n\n` : ""}${title}`,
    head !== undefined &&
      shownDiff !== undefined &&
      shownDiff.head !== head &&
      receipt.covers?.fingerprint !== undefined &&
      `The diff is the same as at ${shortSha(shownDiff.head)}, so the result is carried over from there.`,
    receipt.covers?.partial && "This result is incomplete. The next run reads everything again.",
    shownDiff !== undefined &&
      shownDiff.omitted.length > 0 &&
      `Left out of the diff that the agent was given: ${listSome(shownDiff.omitted.map((path) => codeSpan(path.slice(0, 200))))}.`,
  )
}

const answersLimit = 16_000

/** Each answer, under the start of its request. */
export const renderAnswers = ({ answers, links }: Header): string =>
  paragraphs(
    ...answers.map(({ request, text }) =>
      paragraphs(
        `> ${linkTo(request.ref, request.by)}: ${codeSpan(clip(request.text, 200))}`,
        truncateMarkdown(escapeMarkdown(text, links), Math.max(answersLimit / answers.length - 300, 100)),
      ),
    ),
  )

/** A result that is one comment. `remarks` are the runner's own. */
export const renderComment = (header: Header, text: string, ...remarks: ReadonlyArray<string | false>): string => {
  const head = paragraphs(opening(header), ...remarks)
  const answers = renderAnswers(header)
  return paragraphs(
    head,
    truncateMarkdown(escapeMarkdown(text, header.links), bodyLimit - head.length - answers.length),
    answers,
  )
}

export const testReports = {
  passed: "The agent reports that the tests passed.",
  failed: "The agent reports that the tests **failed**.",
  "not-run": "The tests were **not run**.",
}

type Titled = Pick<Results["commit"], "title">

export const subjectOf = ({ title = "" }: Titled, { stage }: Receipt): string =>
  commitSubject(title) || `Apply the ${stage} stage's changes`

export const commitMessage = (result: Titled, { receipt, signer }: Pick<Header, "receipt" | "signer">): string =>
  `${subjectOf(result, receipt)}\n\n${renderTrailer(receipt, signer)}\n`
