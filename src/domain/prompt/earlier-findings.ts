/** Which earlier findings a pass checks again, and how each reads to the agent. */

import type { Request } from "../decide/request.ts"
import { type Interdiff, pathsOf } from "../item/diff.ts"
import { placeOf } from "../item/thread.ts"
import type { EarlierFinding } from "../publish/finding.ts"
import { codeSpan } from "../text/markdown-line.ts"
import { sentences } from "../text/words.ts"

const nameOf = (path: string) => path.slice(path.lastIndexOf("/") + 1)

/** What a test's name shares with that of the code which it tests. */
const stemOf = (path: string) => nameOf(path).replace(/^test_|(?:_test|_spec|Tests?)?\..*$/g, "")

/**
 * The open findings that a follow-up could touch: those on a changed file or on its namesake, such as the code of a
 * changed test, those that name a changed file, and those that a request names.
 */
export const touchedBy = (
  change: Interdiff | undefined,
  requests: ReadonlyArray<Request>,
  findings: ReadonlyArray<EarlierFinding>,
): ReadonlyArray<EarlierFinding> => {
  const paths = change === undefined ? [] : pathsOf(change)
  const [stems, names] = [new Set(paths.map(stemOf)), [...new Set(paths.map(nameOf))]]
  return findings.filter(
    ({ id, file, text, resolved }) =>
      !resolved &&
      (stems.has(stemOf(file)) ||
        names.some((name) => text.includes(name)) ||
        requests.some((request) => request.text.includes(id) || request.text.includes(nameOf(file)))),
  )
}

/** Context items: those to check again in full, and the others as one line each. */
export const describeEarlier = (
  findings: ReadonlyArray<EarlierFinding>,
  toCheck: ReadonlyArray<EarlierFinding>,
): ReadonlyArray<string> => {
  const label = ({ id, resolved, closed }: EarlierFinding) =>
    `Earlier finding ${id} (${closed ?? (resolved ? "resolved by a person" : "open")}): `
  const line = ({ title, severity, file, line }: EarlierFinding) =>
    `${title} · **${severity}** · ${codeSpan(placeOf(file, line))}`
  return [
    ...findings.filter((one) => !toCheck.includes(one)).map((one) => label(one) + line(one)),
    ...toCheck.map((one) => label(one) + one.text),
  ]
}

export const askToCheck = (
  findings: ReadonlyArray<EarlierFinding>,
  toCheck: ReadonlyArray<EarlierFinding>,
): string | false =>
  findings.length > 0 &&
  sentences(
    toCheck.length > 0 && `Check these earlier findings against the code: ${toCheck.map(({ id }) => id).join(", ")}.`,
    findings.some((one) => !one.resolved && !toCheck.includes(one)) &&
      "Check an open finding that has only one line in the context if something new bears on it, and otherwise leave it.",
    "List a finding's id under `fixed` if it no longer holds; otherwise it stays open, and counts towards your action.",
    "Do not report an earlier finding again, least of all one that a person resolved.",
  )
