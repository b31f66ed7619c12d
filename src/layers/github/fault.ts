import { Data, Option, Schema } from "effect"
import type { ForgeError } from "../../services/forge.ts"

export type Headers = Readonly<Record<string, string | number | undefined>>

/** One failed attempt at a request. */
export class Fault extends Data.TaggedError("Fault")<{
  readonly reason: ForgeError["reason"]
  readonly detail: string
  /** For a rate limit, the milliseconds until it lifts, if GitHub said. */
  readonly wait?: number | undefined
  /** GitHub's `Answer`, or the error that kept it from coming or from being read. */
  readonly cause?: unknown
}> {
  override get message(): string {
    return this.detail
  }
}

/** What GitHub answered, with any status. */
export interface Answer {
  readonly status: number
  readonly headers: Headers
  readonly data: unknown
}

/** Octokit throws for any status but a success, and its error holds the answer. */
export const answerIn = Schema.decodeUnknownOption(
  Schema.Struct({
    response: Schema.Struct({
      status: Schema.Number,
      headers: Schema.Record({ key: Schema.String, value: Schema.String }),
      data: Schema.Unknown,
    }),
  }),
)

const Problem = Schema.suspend(() =>
  Schema.Struct({
    message: Schema.optional(Schema.String),
    type: Schema.optional(Schema.String),
    extensions: Schema.optional(Schema.Struct({ code: Schema.optional(Schema.Unknown) })),
  }),
)

const complaint = Schema.decodeUnknownOption(
  Schema.Struct({
    message: Schema.optional(Schema.String),
    errors: Schema.optional(Schema.Array(Schema.Union(Schema.String, Problem))),
  }),
)

const statusOfType: Readonly<Record<string, number>> = {
  RATE_LIMITED: 429,
  RATE_LIMIT: 429,
  FORBIDDEN: 403,
  INSUFFICIENT_SCOPES: 403,
  NOT_FOUND: 404,
  INTERNAL: 500,
  SERVICE_UNAVAILABLE: 503,
}

/** GraphQL fails with status 200. An error of no type is the server's own, unless a code says that the query is wrong. */
const graphqlStatus = ({ type, extensions }: typeof Problem.Type): number =>
  type === undefined ? (extensions?.code === undefined ? 500 : 422) : (statusOfType[type] ?? 422)

/** A secondary limit may show only in its words: as a 403, as a 422, or as a GraphQL error of any type. */
const slowDown = /rate limit|abuse detection|submitted too quickly/i

/** No permission helps against these. */
const barred = /\b(locked|archived|suspended|SAML|IP allow list)\b/

/** The milliseconds until the limit resets, by GitHub's clock where the answer tells it: the runner's may be wrong. */
export const untilReset = (headers: Headers, now: number): number =>
  Number(headers["x-ratelimit-reset"]) * 1000 - (Date.parse(String(headers.date)) || now)

const waitOf = (headers: Headers, now: number): number | undefined => {
  const after = Number(headers["retry-after"]) * 1000
  if (Number.isFinite(after)) return after
  const reset = untilReset(headers, now)
  return Number(headers["x-ratelimit-remaining"]) === 0 && Number.isFinite(reset) ? reset : undefined
}

/** What is wrong with an answer, if anything. `needs` is the permission that the request takes. */
export const faultOf = (answer: Answer, needs: string, now: number): Fault | undefined => {
  const { message, errors = [] } = Option.getOrElse(complaint(answer.data), () => ({ message: undefined, errors: [] }))
  const problems = errors.map((error) => (typeof error === "string" ? { message: error } : error))
  const [first] = problems
  const status = answer.status < 300 && first !== undefined ? graphqlStatus(first) : answer.status
  if (status < 300 || status === 304) return undefined

  const words = [message, ...problems.map((problem) => problem.message)].filter(Boolean).join(": ")
  const said = words === "" ? `status ${status}` : `${words.slice(0, 300)} (${status})`

  const wait = waitOf(answer.headers, now)
  const fault = (reason: Fault["reason"], detail: string) => new Fault({ reason, detail, cause: answer })
  // After a 5xx a write may have happened, whatever the words are.
  if (status === 429 || (status === 403 && wait !== undefined) || (answer.status < 500 && slowDown.test(words))) {
    return new Fault({ reason: "rate-limited", detail: "GitHub's rate limit is used up", wait, cause: answer })
  }
  if (status < 400) return fault("not-found", `${said}. It has moved. Check the API's address`)
  if (status === 401) return fault("forbidden", `${said}. The token is wrong or has expired`)
  if (status === 403) return fault("forbidden", barred.test(words) ? said : `${said}. Give the token \`${needs}\``)
  if (status === 404 || status === 410)
    return fault("not-found", `${said}. It does not exist, or the token cannot see it`)
  return fault(status >= 500 || status === 408 ? "unavailable" : "refused", said)
}
