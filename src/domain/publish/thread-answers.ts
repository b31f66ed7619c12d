/** What a result says to the requests that were made in inline threads. */

import { answerTo, instructionsIn, isAnswered, outcomeOf, takesAnswers } from "../agent/answers.ts"
import type { Result } from "../agent/result.ts"
import type { Request } from "../decide/request.ts"
import type { Item, Thread } from "../item/item.ts"
import { findingIn } from "../receipt/finding-threads.ts"
import type { Covers } from "../receipt/receipt.ts"
import type { Harness } from "../stage/harness.ts"
import { capabilitiesOf } from "../stage/publication-kinds.ts"
import type { Links } from "../text/links.ts"
import { escapeMarkdown, truncateMarkdown } from "../text/markdown.ts"
import { compareFindings, earlierFindings } from "./finding.ts"
import type { ThreadAnswer } from "./replies.ts"

const answerLimit = 8000

export const asReplyText = (text: string, links: Links): string =>
  truncateMarkdown(escapeMarkdown(text, links), answerLimit)

/** The text that a result would have as a post of its own. */
export const mainTextOf = (result: Result): string =>
  String(Reflect.get(result, capabilitiesOf({ publish: result.kind }).textField))

/** The request's thread as it is now. Nothing, if it was deleted. */
export const threadOf = (item: Item, { thread }: Request): Thread | undefined =>
  thread && item.threads.find(({ posts }) => posts.some(({ id }) => thread.posts.some((post) => post.id === id)))

/** A schema of the repository's own may have no `answers`. The result's text is then the answer. */
export const threadAnswers = (
  harness: Harness,
  item: Item,
  requests: ReadonlyArray<Request>,
  result: Result,
  links: Links,
): ReadonlyArray<ThreadAnswer> => {
  const instructions = instructionsIn(harness, requests)
  return requests.flatMap((request) => {
    const thread = threadOf(item, request)
    const instruction = instructions.find((one) => one.request === request)
    if (thread === undefined || request.text === "") return []
    if (!takesAnswers(harness)) return { request, thread, text: asReplyText(mainTextOf(result), links) }
    if (instruction === undefined || !isAnswered(instruction, result.answers)) return []
    const outcome = outcomeOf(instruction, result.answers)
    if (outcome === "react") return { request, thread, text: "" }
    const finding = findingIn(item, thread)
    const withdraws = outcome === "withdraw" && finding?.stage === harness.stage ? finding.id : undefined
    const text = asReplyText(answerTo(instruction, result.answers), links)
    return { request, thread, text, withdraws }
  })
}

/** Whether a result changes the findings, and so needs a review of its own. */
export const changesFindings = (
  item: Item,
  last: Covers | undefined,
  result: Result,
  answers: ReadonlyArray<ThreadAnswer>,
): boolean => {
  if (!("findings" in result)) return false
  const { fresh, graver, fixed } = compareFindings(earlierFindings(item, last), result)
  return fresh.length + graver.length > 0 || fixed.some(({ id }) => !answers.some(({ withdraws }) => withdraws === id))
}

/** While the head is the same nothing can have been fixed, so a finding that is answered and called so is withdrawn. */
export const withFixedWithdrawn = (item: Item, result: Result, answers: ReadonlyArray<ThreadAnswer>) =>
  answers.map((answer): ThreadAnswer => {
    const id = findingIn(item, answer.thread)?.id ?? ""
    return answer.text !== "" && "fixed" in result && result.fixed.includes(id) ? { ...answer, withdraws: id } : answer
  })
