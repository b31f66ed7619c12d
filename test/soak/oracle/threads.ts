/** Guarantees 1, 2 and 5 for what is answered without a result: requests in threads, and dismissals. */
import type { Lapse } from "./evidence.ts"
import { hindered, silenced } from "./excuses.ts"
import { fatesOf } from "./fates.ts"
import { type Lane, name, type Request } from "./lane.ts"
import { amendmentsIn, isOnlyInThreads, wordings } from "./reading.ts"
import type { Receipt } from "./written.ts"

const isAnswer = (body: string) => body.includes("The answer to instruction")

const answeredIn = (lane: Lane, request: Request) =>
  fatesOf(lane, request).flatMap(({ fate, receipt }) => (fate === "answered" ? receipt : []))

function* answer(lane: Lane, request: Request, { job, at, holder, claim }: Receipt): Iterable<Lapse> {
  const { thread, comment } = request
  const text = `${name(job)} calls the request of ${name(request.job)} answered`
  const result = lane
    .sessionsOf(job)
    .at(-1)
    ?.results.findLast((one) => one.at <= at)
  if (!result?.after.flatMap(amendmentsIn).some((words) => wordings(lane, request, at).includes(words))) {
    yield { rule: "answered-unread", text: `${text}, with a result written without it.` }
  }
  const replies = thread?.posts.filter(({ author, body }) => author.job === job.id && isAnswer(body)) ?? []
  const thanked = comment?.body.startsWith("thanks") && comment.reactions.some(({ content }) => content === "+1")
  if (replies.length === 0 && !thanked) {
    // A commit stands by its trailer, and its comment holds every answer.
    const cutShort = (holder === undefined || claim.covers) && lane.rules.writes && job.conclusion !== "success"
    yield {
      rule: "thread-unanswered",
      text: `${text}, and not in its thread.`,
      excuse: cutShort ? "the job ended just after its push" : undefined,
    }
  }
  if (comment?.body.includes("wrong") && !replies.some(({ body }) => body.includes("is withdrawn"))) {
    yield { rule: "not-withdrawn-finding", text: `${text}, and does not withdraw the finding.` }
  }
}

function* dismissal(lane: Lane, { job, at }: Receipt): Iterable<Lapse> {
  const hasResult = lane.publications.some((one) => one.at < at && one.lostAt > at)
  if (hasResult && !lane.statuses.some((one) => one.by.job === job.id && one.at >= at)) {
    const excuse = silenced(lane, job) ?? hindered(lane, job)
    yield { rule: "dismissal-unshown", text: `${name(job)} dismisses findings and sets no status.`, excuse }
  }
}

export function* threads(lane: Lane): Iterable<Lapse> {
  for (const request of lane.requests) {
    for (const receipt of answeredIn(lane, request)) {
      if (request.dismisses) yield* dismissal(lane, receipt)
      else if (request.thread) yield* answer(lane, request, receipt)
    }
  }
  for (const thread of lane.item.threads) {
    const answers = thread.posts.filter(
      ({ author, body }) => isAnswer(body) && lane.jobs.some(({ id }) => id === author.job),
    )
    const fates = lane.requests.flatMap((request) => (request.thread === thread ? answeredIn(lane, request) : []))
    if (answers.length > fates.length) yield { rule: "replied-twice", text: `A thread has more answers than requests.` }
  }
  for (const { job, messages } of lane.sessions) {
    const isAlone =
      messages[0]?.text.includes("Only answers are wanted") &&
      messages.every((one) => isOnlyInThreads(lane, one) && one.head === messages[0]?.head)
    if (
      isAlone &&
      lane.statuses.some(({ by, state, sha }) => by.job === job.id && state === "pending" && sha === messages[0]?.head)
    ) {
      yield { rule: "status-disturbed", text: `${name(job)} only answers, and sets the status to pending.` }
    }
  }
}
