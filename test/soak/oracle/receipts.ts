/** Guarantee 2: no receipt calls a request answered, or a change read, that the agent's result does not stand for. */

import { isRerun } from "../../../src/simulator/github/run-state.ts"
import type { SentMessage } from "../../../src/testing/agent-script.ts"
import type { Lapse } from "./evidence.ts"
import { closedBeforePush } from "./excuses.ts"
import { type Lane, name } from "./lane.ts"
import { digest } from "./markers.ts"
import { amendmentsIn, differing, type Point, pointAfter, wordings } from "./reading.ts"
import type { Publication } from "./written.ts"

export const headOf = ({ commit, claim }: Publication): string | undefined => commit ?? claim.covers?.state.head

export const pointOf = (publication: Publication): Point => ({
  head: headOf(publication),
  base: publication.claim.covers?.state.base,
})

const before = (lane: Lane, { place }: Publication) => lane.publications.filter((other) => other.place < place)

/** All that the agents behind a publication had taken in: its own, or those of the results that it carries over. */
export const readFor = (lane: Lane, publication: Publication): ReadonlyArray<SentMessage> =>
  publication.result?.after ?? before(lane, publication).flatMap(({ result }) => result?.after ?? [])

function* answers(lane: Lane, { claim, job, result }: Publication): Iterable<Lapse> {
  const read = result?.after ?? []
  const amendments = read.flatMap(amendmentsIn)
  const withheld = Object(result?.adds).answers?.length === 0
  const post = lane.posted.find((one) => one.job === job && one.post)
  let shown = post && post.text.split("The answer to instruction").length - 1
  for (const request of lane.requests) {
    if (!claim.fates.some(({ request: key, fate }) => key === request.key && fate === "answered")) continue
    // A result that is carried over answers nothing. threads.ts judges what the same job answered in a thread.
    if (request.thread && !result) continue
    const text = `${name(job)} calls the request of ${name(request.job)} answered`
    const index = amendments.findIndex((words) => wordings(lane, request, Infinity).includes(words))
    const [words] = index >= 0 ? amendments.splice(index, 1) : []
    if (words === undefined && (request.comment || !result)) {
      yield { rule: "answered-unread", text: `${text}, with a result written without it.` }
    }
    if (!request.thread && words?.startsWith("Instruction") && (withheld || (shown !== undefined && shown-- === 0))) {
      yield { rule: "answer-missing", text: `${text}, and shows no answer to it.` }
    }
    if (isRerun(request.job) && read[0]?.kind !== "cold") yield { rule: "warm-rerun", text: `${text} by a warm pass.` }
  }
}

/** Each step from one head to the next must name every file that changed on the way, or ask for a fresh reading. */
function* gaps(lane: Lane, publication: Publication): Iterable<Lapse> {
  const read = publication.result?.after ?? []
  const whole = before(lane, publication).filter(({ claim }) => claim.covers?.partial === false)
  for (const [index, { kind, text }] of read.entries()) {
    if (kind === "cold" || text.includes("Read the diff afresh.")) continue
    const known = kind === "warm" ? whole.map(pointOf) : [pointAfter(read.slice(0, index))]
    const to = pointAfter(read.slice(0, index + 1))
    if (known.some((from) => differing(lane, from, to).every((path) => text.includes(path)))) continue
    yield {
      rule: "change-unshown",
      text: `${name(publication.job)} built on a ${kind} message that left a change out.`,
    }
  }
}

function* coverage(lane: Lane, publication: Publication): Iterable<Lapse> {
  const { claim, job, result, commit } = publication
  const state = claim.covers?.state
  const headThen = lane.item.pull?.heads.findLast(({ at }) => at <= publication.at)?.sha
  const claimed = closedBeforePush(lane, publication.at) ? headThen : state?.head
  const head = commit ? lane.heads[lane.heads.findIndex(({ sha }) => sha === commit) - 1]?.sha : claimed
  const read = result
    ? [pointAfter(result.after)]
    : before(lane, publication)
        .filter(({ claim }) => !claim.covers?.partial)
        .map(pointOf)
  if (!read.some((other) => differing(lane, other, { head, base: state ? state.base : read[0]?.base }).length === 0)) {
    yield { rule: "head-unread", text: `${name(job)} covers ${head?.slice(0, 7)}, whose diff no agent read.` }
  }
  // A commit whose job was killed before its comment covers no text.
  for (const field of state ? (["title", "body"] as const) : []) {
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
    if (lane.posted.some((one) => one.place === place && (one.post || one.commit))) continue
    const needsResult = (key: string) => !lane.requests.some((one) => one.key === key && (one.thread || one.dismisses))
    if (!claim.fates.some(({ fate, request }) => fate === "answered" && needsResult(request))) continue
    yield { rule: "unpublished", text: `${name(job)} calls a request answered in a receipt with no result.` }
  }
}
