import { Data, Option, Schema } from "effect"
import type { ForgeError } from "../../services/forge.ts"

export type Headers = Readonly<Record<string, string | number | undefined>>

/** One failed attempt at a request. */
export class Fault extends Data.TaggedError("Fault")<{
  readonly reason: ForgeError["reason"]
  readonly detail: string
  /** For a rate limit, the milliseconds until it lifts, if GitHub said. */
  readonly wait?: number | undefined
}> {}

/** What GitHub answered, with any status. */
export interface Answer {
  readonly status: number
  readonly headers: Headers
  readonly data: unknown
}

const Problem = Schema.Struct({ message: Schema.optional(Schema.String), type: Schema.optional(Schema.String) })

const complaint = Schema.decodeUnknownOption(
  Schema.Struct({
    message: Schema.optional(Schema.String),
    errors: Schema.optional(Schema.Array(Schema.Union(Schema.String, Problem))),
  }),
)

const graphqlStatus: Readonly<Record<string, number>> = {
  RATE_LIMITED: 429,
  RATE_LIMIT: 429,
  FORBIDDEN: 403,
  INSUFFICIENT_SCOPES: 403,
  NOT_FOUND: 404,
}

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
  const problems = errors.map((error) => (typeof error === "string" ? { message: error, type: undefined } : error))
  if (answer.status < 400 && problems.length === 0) return undefined

  // GraphQL fails with status 200. An error of no type is the server's own, such as a timeout.
  const type = problems[0]?.type
  const status = answer.status >= 400 ? answer.status : type === undefined ? 500 : (graphqlStatus[type] ?? 422)
  const words = [message, ...problems.map((problem) => problem.message)].filter(Boolean).join(": ")
  const said = words === "" ? `status ${status}` : `${words.slice(0, 300)} (${status})`

  const wait = waitOf(answer.headers, now)
  if (status === 429 || (status === 403 && (wait !== undefined || /rate limit|abuse detection/i.test(words)))) {
    return new Fault({ reason: "rate-limited", detail: "GitHub's rate limit is used up", wait })
  }
  if (status === 401) return new Fault({ reason: "forbidden", detail: `${said}. The token is wrong or has expired` })
  if (status === 403) return new Fault({ reason: "forbidden", detail: `${said}. Give the token \`${needs}\`` })
  if (status === 404 || status === 410) {
    return new Fault({ reason: "not-found", detail: `${said}. It does not exist, or the token cannot see it` })
  }
  return new Fault({ reason: status >= 500 || status === 408 ? "unavailable" : "refused", detail: said })
}
