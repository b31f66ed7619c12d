/** Judges the assumptions that show in what the jobs post, and in the answers to our own calls. */
import { commentKey } from "../decide/request-ref.ts"
import { isBot } from "../item/item.ts"
import { threadsClosedBy } from "../publish/closed-finding.ts"
import { findingIn } from "../receipt/finding-threads.ts"
import { recordedBy } from "../receipt/receipt.ts"
import { counted } from "../text/words.ts"
import {
  agentHasStarted,
  type Evidence,
  isOfEvent,
  isPullEvent,
  lastLook,
  looksOf,
  stageJobOf,
  statusIn,
  stepsOf,
} from "./live-evidence.ts"
import { failed, held, ifAnswered, type Judge, notReached, unobserved } from "./live-outcome.ts"
import { endedTooSoon, lateSeconds, looksDuringReview, noRuns, secondsSinceRoute } from "./live-runs.ts"

/** Whether a job gave these words as its error, in its log or in its status comment. */
const failedWith = (evidence: Evidence, words: RegExp) =>
  [evidence.failureLog, ...looksOf(evidence).map((look) => statusIn(look)?.body)].some((text = "") => words.test(text))

export const graphql: Judge = (evidence) => {
  if (looksOf(evidence).some(agentHasStarted)) return held("A job read the pull request.")
  return failedWith(evidence, /Could not read \\?#\d/) ? failed("A job could not read the pull request.") : notReached
}

export const sandbox: Judge = (evidence) => {
  if (evidence.plan.harness.sandbox.kind !== "bubblewrap") return unobserved("The review uses another sandbox.")
  if (failedWith(evidence, /bubblewrap sandbox cannot start/)) return failed("A job could not start it.")
  return looksOf(evidence).some(agentHasStarted) ? held("The agent started in it.") : notReached
}

export const result: Judge = (evidence) => {
  const last = lastLook(evidence)
  if (last === undefined) return notReached
  const ran = last.runs.flatMap((seen) => stageJobOf(seen, evidence.plan) ?? []).filter((job) => job.startedAt)
  const failures = ran.filter(({ conclusion }) => conclusion === "failure" || conclusion === "timed_out")
  if (failures.length > 0) return failed(`${counted(failures.length, "stage job")} failed.`)
  if (ran.length > 0 && stepsOf(evidence).some(({ timedOut }) => timedOut)) return failed("A job did not end in time.")
  if (last.ledger.covers !== undefined)
    return held(`The jobs published ${counted(last.ledger.covers.serial, "result")}.`)
  return ran.some(({ conclusion }) => conclusion !== undefined) ? failed("A job ended with no result.") : notReached
}

export const steering: Judge = (evidence) => {
  const { opening, steering, plan } = evidence
  if (!plan.harness.steer.enabled || plan.harness.steer.maxSteers === 0) return unobserved("Steering is switched off.")
  if (opening === undefined || steering === undefined) return notReached
  const isAnswer = ({ request, fate }: { request: string; fate: string }) =>
    request === commentKey(steering.comment) && fate === "answered"
  const firstJob = opening.last.ledger.entries[0]?.receipt.id
  const tookBoth = steering.looks
    .flatMap(({ ledger }) => ledger.entries.filter(({ receipt }) => receipt.id === firstJob))
    .map(({ receipt }) => recordedBy(receipt))
    .some(({ covers, fates }) => covers?.state.head === steering.head && fates.some(isAnswer))
  if (tookBoth) return held("The first job's result covered the push, and answered the command.")
  if (steering.last.ledger.covers === undefined) return unobserved("No job published a result.")
  if (!steering.last.ledger.fates.some(isAnswer)) return failed("The command got no answer.")
  if (steering.last.ledger.covers.state.head !== steering.head) return failed("No result covered the push.")
  if (steering.runs.length === 0) return noRuns
  const hadTime = looksDuringReview(evidence).some((look) =>
    [isPullEvent, isOfEvent("issue_comment")].every((isWanted) => {
      const newest = look.runs.findLast(isWanted)
      const isNew = steering.runs.some(({ run }) => run.id === newest?.run.id)
      return newest !== undefined && isNew && secondsSinceRoute(newest, look) > lateSeconds
    }),
  )
  return hadTime ? failed("The running job left them to a later one.") : endedTooSoon
}

export const pendingReview: Judge = ({ pendingReview }) =>
  ifAnswered(pendingReview, ({ inside, outside }) => {
    if (!inside) return failed("A line of the diff was refused.")
    return outside ? failed("A line outside the diff was taken.") : held("They were, with your token.")
  })

const tooFewFindings = unobserved("The model posted too few inline findings.")

export const replies: Judge = ({ plan, replying, forcePush }) => {
  if (!plan.harness.replies) return unobserved("Replies are switched off.")
  if (replying === undefined) return forcePush === undefined ? notReached : tooFewFindings
  if (replying.timedOut) return notReached
  const unanswered = replying.last.item.threads.filter(
    ({ posts: [first, ...later] }) =>
      first !== undefined && replying.threads.includes(first.id) && !later.some(({ author }) => isBot(author)),
  )
  if (unanswered.length === 0) return held(`The review answered in ${counted(replying.threads.length, "thread")}.`)
  return replying.last.runs.length === 0 || replying.runs.some(isOfEvent("pull_request_review_comment"))
    ? failed("A reply got no answer in its thread.")
    : failed("A reply started no run.")
}

export const twoReplies: Judge = (evidence) => {
  const { twoReplies, replying } = evidence
  if (twoReplies === undefined) return replying === undefined ? replies(evidence) : tooFewFindings
  if (twoReplies._tag === "Left" && twoReplies.left === "refused") return failed("GitHub refused it.")
  return ifAnswered(twoReplies, () => held("It was, with your token."))
}

export const etag: Judge = ({ etag }) =>
  ifAnswered(etag, ({ unchanged, changedByPush }) => {
    if (!unchanged) return failed("An unchanged pull request got no 304.")
    return changedByPush ? held("Both were so, with your token.") : failed("It still answered 304 after a push.")
  })

export const forcePush: Judge = ({ plan, forcePush, replying, steering }) => {
  if (!plan.harness.warmStart) return unobserved("Warm starts are switched off.")
  if (forcePush === undefined || forcePush.timedOut) return notReached
  const [before, { covers }] = [(replying ?? steering)?.last.ledger.covers, forcePush.last.ledger]
  if (before === undefined || before.partial || before.state.head === forcePush.head)
    return unobserved("There was no whole result for the head that was removed.")
  if (covers?.state.head !== forcePush.head) return failed("No result followed the force-push.")
  return covers.warm > 0 ? held("The next pass started warm.") : failed("The next pass started cold.")
}

export const resolve: Judge = ({ forcePush }) => {
  if (forcePush === undefined || forcePush.timedOut) return notReached
  const { item, runs } = forcePush.last
  const open = runs.flatMap(({ run }) => threadsClosedBy(item, run.id))
  if (open.length > 0) return failed(`${counted(open.length, "thread")} of closed findings stayed open.`)
  const resolved = item.threads.filter((thread) => thread.resolved && findingIn(item, thread) !== undefined)
  return resolved.length > 0
    ? held(`It resolved ${counted(resolved.length, "thread")}.`)
    : unobserved("The model closed no inline finding.")
}

export const staleReview: Judge = ({ staleReview }) => {
  if (staleReview?._tag !== "Left" || staleReview.left === "rate-limited")
    return ifAnswered(staleReview, () => held("It was taken, with your token."))
  return staleReview.left === "refused"
    ? held("It was refused in that way, with your token.")
    : failed(`It got another error (${staleReview.left}).`)
}
