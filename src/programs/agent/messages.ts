import { Effect, Option } from "effect"
import { aboutThreads, askForAnswers } from "../../domain/agent/answers.ts"
import { type Coverage, withUpdate } from "../../domain/agent/delivery.ts"
import { isAnswerOnly } from "../../domain/decide/answer-only.ts"
import { causesOf, type Update } from "../../domain/decide/reconcile.ts"
import { modelForSmallPush } from "../../domain/decide/small-push.ts"
import { chooseStart, Start } from "../../domain/decide/start.ts"
import type { Diff, Revision } from "../../domain/item/diff.ts"
import type { Item } from "../../domain/item/item.ts"
import { allNotes } from "../../domain/item/thread.ts"
import { describeBase, describeOwnBranch } from "../../domain/prompt/branches.ts"
import {
  askForResult,
  describeGuidance,
  describeHeadMove,
  inputs,
  type Places,
  renderBrief,
} from "../../domain/prompt/brief.ts"
import {
  describeFiles,
  describeItem,
  describeMove,
  earlierWork,
  holdsThread,
  news,
  openingNotes,
} from "../../domain/prompt/context.ts"
import { defang } from "../../domain/prompt/defang.ts"
import { askToCheck, describeEarlier, touchedBy } from "../../domain/prompt/earlier-findings.ts"
import { fenced, packContext, renderEnvelope } from "../../domain/prompt/envelope.ts"
import type { Surroundings } from "../../domain/prompt/surroundings.ts"
import { answerOnly, describeThreads } from "../../domain/prompt/threads.ts"
import { earlierFindings } from "../../domain/publish/finding.ts"
import { canCommit } from "../../domain/stage/harness.ts"
import { paragraphs } from "../../domain/text/words.ts"
import { type SandboxHandle, scratchOf } from "../../services/sandbox.ts"
import { Steerer } from "../../services/steerer.ts"
import { baseRef, upstreamRef } from "../../services/workspace.ts"
import { CurrentJob } from "../job/current-job.ts"
import { IssueWork, readableItem } from "../job/issue-work.ts"
import { OpenCheckout } from "../job/open-checkout.ts"
import { Receipts } from "../job/receipts.ts"
import { Background } from "./background.ts"
import { LockedSandbox } from "./locked-sandbox.ts"
import { shownPatch } from "./shown-patch.ts"

/** The folders as the agent sees them. */
export const places = Effect.zipWith(
  LockedSandbox,
  Steerer,
  ({ paths }, { handIn }): Places => ({ ...paths, scratch: scratchOf(paths), handIn, upstream: upstreamRef }),
)

/** Stages what the author changed. Gives nothing if the earlier head is gone. */
const stageChange = (from: Revision, to: Diff) =>
  Effect.flatMap(OpenCheckout, (checkout) =>
    checkout.interdiff(from, to).pipe(
      Effect.tap((change) => checkout.stage(inputs.change(to.head), change.patch)),
      Effect.asSome,
      Effect.catchTag("HeadGone", () => Effect.succeedNone),
    ),
  )

/** Stages the thread, and whatever of a message's context does not fit in it. The patch has a budget of its own. */
const stageContext = Effect.fnUntraced(function* (
  { item, requests }: Update,
  message: number,
  patch: string | undefined,
  items: ReadonlyArray<string>,
) {
  const checkout = yield* OpenCheckout
  const { inline, overflow } = packContext([...items, ...describeThreads(item, requests)])
  const context = { inline: patch === undefined ? inline : [patch, ...inline], overflow }
  const thread = [
    ...describeItem(item).toReversed(),
    ...allNotes((yield* Background).withFates(item)).map(({ text }) => text),
  ]
  yield* checkout.stage(inputs.thread, fenced(thread.map(defang)))
  if (context.overflow.length > 0) yield* checkout.stage(inputs.overflow(message), fenced(context.overflow))
  return { requests, context, overflowPath: `${(yield* places).inputs}/${inputs.overflow(message)}` }
})

const aboutBranches = Effect.fnUntraced(function* ({ pull }: Item) {
  const work = yield* IssueWork
  if (work !== undefined) return describeOwnBranch(work.branch, baseRef(work.base.name), work.template)
  return pull !== undefined && canCommit((yield* CurrentJob).harness) ? describeBase(baseRef(pull.base)) : undefined
})

/** Stages a new session's inputs and writes its brief: warm where the last result can be built on, or else cold. */
export const prepareBrief = Effect.fn("prepareBrief")(function* (
  update: Update,
  diff: Diff | undefined,
  tip: string,
  surroundings: Surroundings,
  labels: ReadonlyArray<string>,
) {
  const { harness } = yield* CurrentJob
  const checkout = yield* OpenCheckout
  const background = yield* Background
  const item = yield* readableItem(update.item)
  const itemWithFates = background.withFates(item)
  const ledger = yield* Receipts.ledger
  const findings = earlierFindings(item, ledger.covers)

  const preferred = chooseStart(harness, ledger.covers, update)
  const { head, mergeBase } = preferred._tag === "Warm" ? { ...preferred.last, ...preferred.last.state } : {}
  const moved = diff !== undefined && head !== undefined && mergeBase !== undefined && head !== diff.head
  const change = moved ? yield* stageChange({ head, mergeBase }, diff) : Option.none()
  const start =
    moved && Option.isNone(change)
      ? Start.Cold({ reason: "the last result's head can no longer be fetched" })
      : preferred
  const warm = start._tag === "Warm"

  if (diff !== undefined) yield* checkout.stage(inputs.diff(diff.head), diff.patch)
  yield* checkout.stage(inputs.schema, JSON.stringify(harness.schema, undefined, 2))
  const toCheck = warm
    ? touchedBy(Option.getOrUndefined(change), update.requests, findings)
    : findings.filter(({ resolved }) => !resolved)
  const subject = warm ? Option.getOrUndefined(change) : diff
  const patch = diff && subject && (yield* shownPatch(subject.patch, { head: diff.head, findings: toCheck }))
  const contents = yield* stageContext({ ...update, item }, 0, patch, [
    ...(labels.length > 0 ? [`Labels that exist in the repository: ${labels.join(", ")}`] : []),
    ...(diff === undefined || warm ? [] : describeFiles("Changed files:", diff)),
    ...Option.match(change, { onNone: () => [], onSome: describeMove }),
    ...earlierWork(ledger),
    ...describeEarlier(findings, toCheck),
    ...openingNotes(harness, itemWithFates, update.requests, warm ? ledger.handled.seen : undefined),
    ...(yield* background.forBrief((yield* places).inputs)),
    ...describeItem(item),
  ])
  const onlyAnswers = findings.length > 0 && isAnswerOnly(harness, ledger.covers, update)
  const { fixed, text } = renderBrief({
    ...contents,
    harness,
    places: yield* places,
    item,
    diff,
    guidance: yield* background.newGuidance(tip, diff),
    warm: warm ? { from: head } : undefined,
    surroundings,
    aboutBranches: yield* aboutBranches(item),
    askForAnswers: paragraphs(
      askForAnswers(harness, update.requests),
      aboutThreads(harness, update.requests),
      onlyAnswers && answerOnly,
    ),
    askToCheck: !onlyAnswers && askToCheck(findings, toCheck),
    shows: {
      patch: patch !== undefined,
      thread: holdsThread(contents.context, itemWithFates, update.requests),
    },
  })
  const choice = subject && warm ? modelForSmallPush(harness, update, subject) : undefined
  return {
    fixed,
    text,
    start,
    choice,
    coverage: withUpdate({ handled: ledger.handled, requests: [], partial: false }, update, diff),
  }
})

/** Stages an update and writes its steer. `before` then brings the sandbox to the state that the steer describes. */
export const prepareSteer = Effect.fn("prepareSteer")(function* (
  coverage: Coverage,
  update: Update,
  diff: Diff | undefined,
  message: number,
) {
  const { harness } = yield* CurrentJob
  const checkout = yield* OpenCheckout
  const background = yield* Background
  const { shownDiff } = coverage
  const retargeted = update.changed.includes("base")
  const moved = shownDiff !== undefined && diff !== undefined && (shownDiff.head !== diff.head || retargeted)
  const change = moved && !retargeted ? yield* stageChange(shownDiff, diff) : Option.none()
  if (moved) yield* checkout.stage(inputs.diff(diff.head), diff.patch)

  const [earlier, item] = [yield* readableItem(coverage.item), yield* readableItem(update.item)]
  const patch = Option.isSome(change) ? yield* shownPatch(change.value.patch) : undefined
  const contents = yield* stageContext({ ...update, item }, message, patch, [
    ...Option.match(change, { onNone: () => [], onSome: describeMove }),
    ...(yield* background.forSteer(update, (yield* places).inputs)),
    ...news(earlier, item, update.requests, coverage.handled.seen),
  ])
  const guide = paragraphs(
    moved &&
      describeHeadMove(
        harness,
        yield* places,
        shownDiff,
        diff,
        Option.isNone(change) ? "unknown" : patch ? "shown" : "staged",
      ),
    moved && describeGuidance(yield* background.newGuidance(diff.baseTip, diff)),
    askForResult(yield* places, diff?.head),
    askForAnswers(harness, [...coverage.requests, ...update.requests]),
    aboutThreads(harness, update.requests),
  )
  const moveTo = (box: SandboxHandle, head: string) =>
    canCommit(harness) ? checkout.offer(box, head) : checkout.checkOut(head)
  return {
    text: renderEnvelope({ ...contents, causes: causesOf(update), head: diff?.head, guide }),
    before: (box: SandboxHandle) => Effect.zipRight(moved ? moveTo(box, diff.head) : Effect.void, box.sync),
  }
})
