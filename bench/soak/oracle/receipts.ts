/** Guarantee 2: no receipt calls a request answered, or a change read, that the agent's result does not stand for. */
import type { SentMessage } from "../../../src/testing/agent-script.ts"
import type { Lapse } from "./evidence.ts"
import { type Lane, name, type Publication } from "./lane.ts"
import { digest } from "./markers.ts"
import { amendmentsIn, differing, wordings } from "./reading.ts"

export const headOf = ({ commit, claim }: Publication): string | undefined => commit ?? claim.covers?.state.head

const before = (lane: Lane, { place }: Publication) => lane.publications.filter((other) => other.place < place)

/** All that the agents behind a publication had taken in: its own, or those of the results that it carries over. */
export const readFor = (lane: Lane, publication: Publication): ReadonlyArray<SentMessage> =>
  publication.result?.after ?? before(lane, publication).flatMap(({ result }) => result?.after ?? [])

function* answers(lane: Lane, { claim, job, result }: Publication): Iterable<Lapse> {
  const read = result?.after ?? []
  const amendments = read.flatMap(amendmentsIn)
  for (const request of lane.requests) {
    if (!claim.fates.some(({ request: key, fate }) => key === request.key && fate === "answered")) continue
    const text = `${name(job)} calls the request of ${name(request.job)} answered`
    const index = amendments.findIndex((words) => wordings(lane, request, Infinity).includes(words))
    if (index >= 0) amendments.splice(index, 1)
    else if (request.comment || !result)
      yield { rule: "answered-unread", text: `${text}, with a result written without it.` }
    if (request.job.attempt > 1 && read[0]?.kind !== "cold")
      yield { rule: "warm-rerun", text: `${text} by a warm pass.` }
  }
}

/** Each step from one head to the next must name every file that changed on the way. */
function* gaps(lane: Lane, publication: Publication): Iterable<Lapse> {
  const read = publication.result?.after ?? []
  const whole = before(lane, publication).filter(({ claim }) => !claim.covers?.partial)
  for (const [index, { kind, head, text }] of read.entries()) {
    const known = kind === "cold" ? [head] : kind === "warm" ? whole.map(headOf) : [read[index - 1]?.head]
    if (known.some((from) => differing(lane, from, head).every((path) => text.includes(path)))) continue
    yield {
      rule: "change-unshown",
      text: `${name(publication.job)} built on a ${kind} message that left a change out.`,
    }
  }
}

function* coverage(lane: Lane, publication: Publication): Iterable<Lapse> {
  const { claim, job, result, commit } = publication
  const state = claim.covers?.state
  const head = commit ? lane.heads[lane.heads.findIndex(({ sha }) => sha === commit) - 1]?.sha : state?.head
  const read = result
    ? [result.head]
    : before(lane, publication)
        .filter(({ claim }) => !claim.covers?.partial)
        .map(headOf)
  if (!read.some((other) => differing(lane, other, head).length === 0)) {
    yield { rule: "head-unread", text: `${name(job)} covers ${head?.slice(0, 7)}, whose diff no agent read.` }
  }
  for (const field of ["title", "body"] as const) {
    const claimed = lane.textsOf(field).find(({ text }) => digest(text) === state?.[field])
    if (!claimed || !readFor(lane, publication).some(({ text }) => text.includes(claimed.text))) {
      yield { rule: "text-unread", text: `${name(job)} covers a ${field} that no agent read.` }
    }
  }
  const turns = lane.sessionsOf(job).find(({ results }) => result && results.includes(result))?.turns ?? []
  if (turns.some(({ from, end }) => result && from < result.at && end?.how !== "well")) {
    yield { rule: "turn-failed", text: `${name(job)} published the work of a turn that did not end well.` }
  }
}

export function* receipts(lane: Lane): Iterable<Lapse> {
  for (const publication of lane.publications) {
    yield* answers(lane, publication)
    yield* coverage(lane, publication)
    yield* gaps(lane, publication)
  }
  for (const { claim, job, place } of lane.receipts) {
    if (claim.covers === undefined && !claim.fates.some(({ fate }) => fate === "answered")) continue
    const backing = lane.publications.find((one) => one.claim.id === claim.id && one.place < place)
    const agrees =
      backing &&
      headOf(backing) === claim.covers?.state.head &&
      JSON.stringify(backing.claim.fates) === JSON.stringify(claim.fates)
    if (!agrees) yield { rule: "unpublished", text: `${name(job)} wrote a receipt that no publication bears out.` }
  }
  for (const { sha, state, by, at } of lane.model.statuses) {
    if (state !== "success" || !lane.jobs.some(({ id }) => id === by.job)) continue
    if (lane.publications.some((one) => one.at <= at && headOf(one) === sha && !one.claim.covers?.partial)) continue
    yield { rule: "green-unread", text: `${sha.slice(0, 7)} has a green status and no whole result.` }
  }
}
