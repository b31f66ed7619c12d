/** A request with text counts as answered only if the result holds an answer to it. */

import { Predicate, Schema } from "effect"
import type { Request } from "../decide/request.ts"
import type { Harness } from "../stage/harness.ts"
import { sentences } from "../text/words.ts"

export const Answer = Schema.Struct({
  request: Schema.Number,
  text: Schema.String,
  outcome: Schema.optional(Schema.Unknown),
})
export type Answer = typeof Answer.Type

/** A request with text, and the number by which the agent knows it. */
export interface Instruction {
  readonly number: number
  readonly request: Request
}

const at = (value: unknown, ...keys: ReadonlyArray<string>): unknown =>
  keys.reduce((inner, key) => (Predicate.isRecord(inner) ? inner[key] : undefined), value)

const hasField = ({ schema }: Pick<Harness, "schema">, field: keyof Answer) =>
  at(schema, "properties", "answers", "items", "properties", field) !== undefined

/** A repository's own schema need not have answers, and may use the word for something else. */
export const takesAnswers = (harness: Pick<Harness, "schema">): boolean =>
  hasField(harness, "request") && hasField(harness, "text")

/** The requests of a session that need an answer. `full` alone only says how to work. */
export const instructionsIn = (harness: Harness, requests: ReadonlyArray<Request>): ReadonlyArray<Instruction> =>
  requests
    .filter(({ text }) => text !== "" && takesAnswers(harness))
    .map((request, index) => ({ number: index + 1, request }))
    .filter(({ request }) => request.isReply || !/^full\W*$/i.test(request.text))

export const answerTo = ({ number }: Instruction, answers: ReadonlyArray<Answer>): string =>
  answers
    .filter(({ request }) => request === number)
    .map(({ text }) => text.trim())
    .join("\n\n")
    .trim()

/** Only a reply may be left with a reaction: a command always gets words. */
export const outcomeOf = ({ number, request }: Instruction, answers: ReadonlyArray<Answer>) => {
  const outcomes = answers.filter((answer) => answer.request === number).map(({ outcome }) => outcome)
  if (outcomes.includes("withdraw")) return "withdraw"
  return request.isReply && outcomes.length > 0 && outcomes.every((one) => one === "react") ? "react" : undefined
}

export const isAnswered = (instruction: Instruction, answers: ReadonlyArray<Answer>): boolean =>
  answerTo(instruction, answers) !== "" || outcomeOf(instruction, answers) === "react"

/** For a message that brings these requests. */
export const aboutThreads = (harness: Harness, requests: ReadonlyArray<Request>): string | false =>
  requests.some(({ thread }) => thread !== undefined) &&
  sentences(
    "An instruction from an inline thread is about that thread's lines, and its answer is posted there: keep it short, and do not repeat it elsewhere in your result.",
    hasField(harness, "outcome") &&
      'Check a reply against the code, and hold to a finding that is right. If the finding is wrong, say why, with "outcome": "withdraw". Give a reply that needs no answer, such as thanks or done, "outcome": "react" and no text.',
  )

/** For a message. `requests` are all of the session's, this message's included. */
export const askForAnswers = (harness: Harness, requests: ReadonlyArray<Request>): string | undefined => {
  const numbers = instructionsIn(harness, requests).map(({ number }) => number)
  if (numbers.length === 0) return undefined
  return `Count this session's instructions from 1, in the order in which you get them. Under \`answers\`, your result must answer each of these: ${numbers.join(", ")}.`
}
