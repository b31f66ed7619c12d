import { Effect, Either, Ref, Schema } from "effect"
import { workflowPath } from "../../../domain/github/workflow.ts"
import { isBot } from "../../../domain/item/item.ts"
import { hasRole } from "../../../domain/item/role.ts"
import { findingIn } from "../../../domain/receipt/finding-threads.ts"
import {
  agentHasStarted,
  type Evidence,
  isOfEvent,
  isPullEvent,
  lastLook,
  type Step,
} from "../../../domain/setup/live-evidence.ts"
import { type LivePlan, liveTexts, waitMinutes } from "../../../domain/setup/live-plan.ts"
import { reportOf } from "../../../domain/setup/live-report.ts"
import { Forge, type ForgeError } from "../../../services/forge.ts"
import { LiveRepository } from "../../../services/live-repository.ts"
import { attempt, logOfJob, readCi, recordComesToBe, tryPendingReviews } from "./probes.ts"
import { cleanUp, newBranchName, openThrowawayPull, type ThrowawayPull } from "./throwaway-pull.ts"
import { Stopped, watch } from "./watch.ts"

/** The test was not begun, and nothing was changed. */
export class LiveTestRefused extends Schema.TaggedError<LiveTestRefused>()("LiveTestRefused", {
  message: Schema.String,
}) {}

/** What each step of the test is given. */
interface Test {
  readonly plan: LivePlan
  readonly pull: ThrowawayPull
  readonly record: (seen: Partial<Evidence>) => Effect.Effect<void>
}

/** Checks, with reads alone, that the test can work. */
export const checkAccess = Effect.gen(function* () {
  const [forge, repository] = [yield* Forge, yield* LiveRepository]
  const refuse = (message: string) => new LiveTestRefused({ message })
  const login = yield* forge.login("job")
  if (isBot(login)) return yield* refuse("The token is a bot's, whose comments are never commands. Use your own.")
  if (!hasRole(yield* forge.role(login), "write"))
    return yield* refuse(`${login} cannot push to ${forge.repository}. Choose another remote with --repo.`)
  yield* Effect.catchIf(
    repository.runs(Infinity),
    ({ reason }) => reason === "not-found",
    () => refuse(`${forge.repository} has no ${workflowPath}. Push it to the default branch first.`),
  )
})

const stopIf = (condition: boolean, message: string) => (condition ? new Stopped({ message }) : Effect.void)

const stopIfLate = ({ timedOut }: Step) => stopIf(timedOut, `The runs did not end in ${waitMinutes.settle} minutes.`)

const awaitAgent = Effect.fnUntraced(function* ({ plan, pull, record }: Test) {
  yield* Effect.logInfo(`2/5 Waiting for the review of #${pull.number} to start.`)
  const wait = { minutes: waitMinutes.start, expected: [isPullEvent], until: agentHasStarted }
  const opening = yield* watch(pull, plan, wait)
  yield* record({ opening })
  const when = opening.timedOut ? ` in ${waitMinutes.start} minutes` : ""
  yield* stopIf(!agentHasStarted(opening.last), `No agent started${when}.`)
  return opening
})

const steer = Effect.fnUntraced(function* ({ plan, pull, record }: Test, after: Step) {
  const [forge, repository] = [yield* Forge, yield* LiveRepository]
  yield* Effect.logInfo("3/5 Pushing, starting the workflow and commenting while the review runs.")
  const head = yield* repository.commit(pull.branch, pull.firstHead, plan.faulty)
  const [first] = after.runs
  const dispatch = first && (yield* attempt(forge.startRun(first.run.id, pull.number, false)))
  const comment = yield* forge.comment(pull.number, `${plan.harness.command} ${liveTexts.command}`, "job")
  const dispatched = dispatch && Either.isRight(dispatch) ? [isOfEvent("workflow_dispatch")] : []
  const expected = [isPullEvent, isOfEvent("issue_comment"), ...dispatched]
  const step = yield* watch(pull, plan, { after, minutes: waitMinutes.settle, expected })
  yield* record({ steering: { ...step, comment, head }, ...(dispatch && { dispatch }) })
  yield* stopIfLate(step)
  yield* stopIf(step.last.ledger.covers === undefined, "The review published no result.")

  if (step.last.runs.length > 0) yield* record({ ci: yield* attempt(readCi(step.last, head)) })
  yield* record({ pendingReview: yield* attempt(tryPendingReviews(pull.number, head, plan)) })
  return { ...step, head }
})

const replyToFindings = Effect.fnUntraced(function* ({ plan, pull, record }: Test, after: Step) {
  const forge = yield* Forge
  const { item } = after.last
  const threads = item.threads.filter((thread) => findingIn(item, thread)?.stage === plan.harness.stage).slice(0, 2)
  if (!plan.harness.replies || threads.length === 0)
    return yield* Effect.as(Effect.logInfo("4/5 There is no finding to reply to."), after)

  yield* Effect.logInfo("4/5 Replying to the review's findings.")
  const replies = threads.map((thread) => ({ thread, body: liveTexts.reply }))
  const twoReplies = replies.length > 1 ? yield* attempt(forge.reply(pull.number, replies, "job")) : undefined
  if (twoReplies) yield* record({ twoReplies })
  const arePosted = twoReplies !== undefined && Either.isRight(twoReplies)
  if (!arePosted) yield* forge.reply(pull.number, replies.slice(0, 1), "job")
  const expected = [isOfEvent("pull_request_review_comment")]
  const step = yield* watch(pull, plan, { after, minutes: waitMinutes.settle, expected })
  const ids = threads.slice(0, arePosted ? 2 : 1).flatMap(({ posts }) => posts[0]?.id ?? [])
  yield* record({ replying: { ...step, threads: ids } })
  return yield* Effect.as(stopIfLate(step), step)
})

/** No job writes to the pull request now, so only the push can change its ETag. */
const removeFaults = Effect.fnUntraced(function* ({ plan, pull, record }: Test, after: Step, removed: string) {
  const [forge, repository] = [yield* Forge, yield* LiveRepository]
  yield* Effect.logInfo("5/5 Force-pushing, which removes the faults.")
  const unchanged = yield* attempt(recordComesToBe(pull.number, "unchanged", 5))
  yield* repository.forcePush(pull.branch, pull.firstHead)
  const changedByPush = yield* attempt(recordComesToBe(pull.number, "changed", 10))
  yield* record({ etag: Either.all({ unchanged, changedByPush }) })
  const step = yield* watch(pull, plan, { after, minutes: waitMinutes.settle, expected: [isPullEvent] })
  yield* record({ forcePush: { ...step, head: pull.firstHead } })
  yield* stopIfLate(step)

  const review = { head: removed, event: "COMMENT", body: liveTexts.review, comments: [] } as const
  yield* record({ staleReview: yield* attempt(forge.review(pull.number, review)) })
})

const whyStopped = (error: Stopped | ForgeError) =>
  error._tag === "Stopped"
    ? Effect.succeed(error.message)
    : Effect.as(Effect.logWarning(error.message), `A call to GitHub failed with your token (${error.reason}).`)

/** Steers the review of a throw-away pull request, and reports which assumptions held. It logs its progress. */
export const liveTest = Effect.fn("liveTest")(function* (plan: LivePlan) {
  const branch = yield* newBranchName
  const evidence = yield* Ref.make<Evidence>({ plan })
  const cleanedUp = yield* Ref.make(false)
  const record: Test["record"] = (seen) => Ref.update(evidence, (earlier) => ({ ...earlier, ...seen }))

  yield* Effect.gen(function* () {
    yield* Effect.logInfo(`1/5 Opening a pull request from the branch ${branch}.`)
    const test = { plan, record, pull: yield* openThrowawayPull(branch, plan) }
    const opening = yield* awaitAgent(test)
    const steered = yield* steer(test, opening)
    const replied = yield* replyToFindings(test, steered)
    yield* removeFaults(test, replied, steered.head)
  }).pipe(
    Effect.catchAll((error) => Effect.flatMap(whyStopped(error), (stopped) => record({ stopped }))),
    Effect.onExit((exit) => Effect.flatMap(cleanUp(branch, exit), (done) => Ref.set(cleanedUp, done))),
  )

  const last = lastLook(yield* Ref.get(evidence))
  if (last) yield* record({ failureLog: Either.getOrElse(yield* attempt(logOfJob(last, "failure")), () => "") })
  return reportOf(yield* Ref.get(evidence), yield* Ref.get(cleanedUp))
})
