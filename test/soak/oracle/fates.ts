/** Guarantee 1: each authorized request gets one fate that a person can see, and the fate that it deserves. */
import { isRerun, type JobState } from "../../../src/simulator/github/run-state.ts"
import type { Lapse } from "./evidence.ts"
import { forAll, fromOn, metOutage, second, silenced, unseen, wasCancelled } from "./excuses.ts"
import { type Lane, name, type Request } from "./lane.ts"
import { askIn, versionsOf, visible } from "./markers.ts"
import type { Receipt } from "./written.ts"

/** A commit's trailer and its comment give one fate between them. */
export const fatesOf = ({ receipts }: Lane, { key }: Request) =>
  receipts
    .flatMap((receipt) =>
      receipt.claim.fates.filter(({ request }) => request === key).map(({ fate }) => ({ fate, receipt })),
    )
    .filter(({ fate, receipt }, index, all) => {
      const previous = all[index - 1]
      return !(previous?.fate === fate && previous.receipt.job === receipt.job && !previous.receipt.holder)
    })

/** When the request's comment first stopped being its author's command for this stage. */
const withdrawnAt = (lane: Lane, { comment, thread }: Request): number => {
  if (comment === undefined) return Infinity
  const spoilt = versionsOf(comment).find(
    ({ by, body }) => by !== comment.author.login || !askIn(body, lane.stage, thread),
  )
  return Math.min(lane.goneAt(comment), spoilt?.at ?? Infinity)
}

/** Whether a stop, or the item's closing, came after the job's event and by `at`. */
export const wasStopped = (lane: Lane, job: JobState, at: number): boolean => {
  const asked = job.run.jobs.find(({ attempt, copy }) => attempt === job.attempt && !copy)?.createdAt ?? 0
  const stops = lane.requests.some(
    ({ comment, job: theirs }) =>
      comment !== undefined &&
      theirs.createdAt <= at &&
      (theirs === job || (isRerun(job) ? comment.createdAt > asked - second : theirs.run.id >= job.run.id)) &&
      versionsOf(comment).some(({ body }) => askIn(body, lane.stage) === "stop"),
  )
  const reopened = (place: number) => lane.events.find((event) => event.action === "reopened" && event.place > place)
  return (
    stops ||
    lane.events.some(
      (event) => event.action === "closed" && event.at <= at && (reopened(event.place)?.at ?? Infinity) >= asked,
    )
  )
}

function* failure(lane: Lane, request: Request, receipt: Receipt): Iterable<Lapse> {
  const last = lane.lastChance(request.job)
  const text = `The request of ${name(request.job)} was closed as failed by ${name(receipt.job)}`
  if (last === undefined || !fromOn(lane, last).includes(receipt.job)) {
    return yield { rule: "failed-early", text: `${text}, before its last chance.` }
  }
  if (last.conclusion !== "success" || lane.misbehaved.get(last.id)?.includes("no-answers")) return
  const briefedAt = lane.sessionsOf(last)[0]?.messages[0]?.sentAt
  const excuse =
    unseen(lane, last, request.job, briefedAt) ??
    (last !== request.job && metOutage(lane, last) ? "GitHub was down while the job looked" : undefined)
  yield { rule: "failed-unserved", text: `${text}, though ${name(last)} could have served it.`, excuse }
}

/** A bare `/fs-cancel` gets its fate from the other stages, if this one is started by commands alone and has written nothing. */
const stopsUnusedStage = (lane: Lane, { comment, job }: Request) =>
  lane.rules.byCommandOnly &&
  comment !== undefined &&
  versionsOf(comment).some(({ body }) => body === "/fs-cancel") &&
  job.conclusion === "success" &&
  !lane.receipts.some(({ at, lostAt }) => at <= (job.startedAt ?? 0) && lostAt > (job.completedAt ?? 0))

function* fate(lane: Lane, request: Request): Iterable<Lapse> {
  const subject = `The request of ${name(request.job)}`
  const [first, ...later] = fatesOf(lane, request)
  if (first === undefined) {
    if (stopsUnusedStage(lane, request)) return
    const last = lane.lastChance(request.job)
    const rushed = (job: JobState) =>
      wasCancelled(job) && job !== request.job && lane.sessionsOf(job).length === 0
        ? "the job was cancelled while it looked for earlier runs"
        : undefined
    const excuse =
      last === undefined
        ? "no job started after it"
        : forAll(fromOn(lane, last), (job) => silenced(lane, job) ?? unseen(lane, job, request.job) ?? rushed(job))
    return yield { rule: "no-fate", text: `${subject} has no fate.`, excuse }
  }

  const { receipt } = first
  // A result is the visible answer. Any other fate must be named, by the job that gave it or by the next.
  const names = (text: string) => text.includes(request.key.replace("v", "review-")) && text.includes(first.fate)
  const named = lane.receipts.some(({ text }) => names(visible(text)))
  if (first.fate !== "answered" && !named) {
    // The status comment names it, and is written after the result that holds the receipt.
    const excuse = forAll(fromOn(lane, receipt.job), (job) => silenced(lane, job))
    yield { rule: "fate-unseen", text: `${subject} has a fate that its receipt does not show.`, excuse }
  }
  if (first.fate === "failed") yield* failure(lane, request, receipt)
  if (first.fate === "withdrawn" && withdrawnAt(lane, request) > receipt.at) {
    yield { rule: "not-withdrawn", text: `${subject} was closed as withdrawn, and nobody withdrew it.` }
  }
  const jobCancelled = wasCancelled(receipt.job) && lane.lastChance(request.job) === receipt.job
  if (first.fate === "cancelled" && !jobCancelled && !wasStopped(lane, request.job, receipt.at)) {
    yield { rule: "not-cancelled", text: `${subject} was closed as cancelled, and nobody cancelled it.` }
  }
  for (const [index, again] of later.entries()) {
    const lost = [first, ...later].slice(0, index + 1).every((one) => one.receipt.lostAt <= again.receipt.at)
    const excuse = lost ? "the receipt was lost" : undefined
    yield { rule: "two-fates", text: `${subject} was ${first.fate}, and then ${again.fate}.`, excuse }
  }
}

export function* fates(lane: Lane): Iterable<Lapse> {
  for (const request of lane.requests) yield* fate(lane, request)
  for (const { claim, job } of lane.receipts) {
    const stray = claim.fates.find(({ request }) => !lane.requests.some(({ key }) => key === request))
    if (stray) yield { rule: "stray-fate", text: `${name(job)} gave a fate to ${stray.request}, which is no request.` }
  }
}
