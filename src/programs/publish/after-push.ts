/** What follows a push. Each step can be repeated, by the job that pushed or by the next. */

import { Effect } from "effect"
import { type Item, isBot } from "../../domain/item/item.ts"
import { type Branch, openPullOf } from "../../domain/item/own-branch.ts"
import { hasRole } from "../../domain/item/role.ts"
import { descriptionOf, footerOf, linkToOpen, openingSetting } from "../../domain/publish/proposal.ts"
import { asLine } from "../../domain/publish/status.ts"
import { type Entry, readLedger } from "../../domain/receipt/ledger.ts"
import { capabilitiesOf } from "../../domain/stage/publication-kinds.ts"
import { linksOf } from "../../domain/text/links.ts"
import { sentences } from "../../domain/text/words.ts"
import type { NewPull } from "../../services/branches.ts"
import { type Author, Forge, isPermanent } from "../../services/forge.ts"
import { CurrentJob } from "../job/current-job.ts"
import { ItemTracker } from "../job/item-tracker.ts"
import { findOwnBranch } from "../job/own-branch.ts"
import { Receipts } from "../job/receipts.ts"
import { StatusComment } from "../job/status-comment.ts"

/** CI runs unasked for what an App pushes. Code from a stranger's issue must wait for a person, so the job pushes that. */
export const pusherFor = Effect.fnUntraced(function* ({ author }: Item) {
  const trusted = !isBot(author) && hasRole(yield* (yield* Forge).role(author), "write")
  return trusted ? ("publisher" as const) : ("job" as const)
})

export const ciRemark = Effect.fnUntraced(function* (as: Author) {
  const { logins } = yield* ItemTracker
  return (as === "job" || logins?.job === logins?.publisher) && "CI waits for someone to approve its run."
})

/** Starts the stages that a person's push would have started, and gives a sentence on how that went. */
export const startReview = Effect.fn("startReview")(function* (pull: number, action: "opened" | "synchronize") {
  const { job, followers = [] } = yield* CurrentJob
  const [first] = followers.filter(({ events }) => events.includes(`pull_request.${action}`))
  if (first === undefined) return false as const
  return yield* (yield* Forge).startRun(job.runId, pull, action === "opened").pipe(
    Effect.as("A review follows."),
    Effect.catchAll(({ message }) =>
      Effect.as(
        Effect.logWarning(`${message} \`flightsteer doctor\` says what the workflow lacks.`),
        `No review could be started: comment \`${first.command}\` on #${pull} for one.`,
      ),
    ),
  )
})

/** Opens the branch's pull request unless it is open, starts its review, and gives the sentences that tell of both. */
export const proposeBranch = Effect.fn("proposeBranch")(function* (
  branch: Branch,
  pull: Omit<NewPull, "branch">,
  as: Author,
) {
  const { harness, job } = yield* CurrentJob
  const open = openPullOf(branch)?.number
  if (open !== undefined)
    return [`The work is in #${open}.`, yield* startReview(open, "synchronize"), yield* ciRemark(as)]
  const wanted = { ...pull, branch: branch.name }
  const opened = yield* Effect.either((yield* Forge).openPull(wanted, as))
  if (opened._tag === "Right")
    return [`Opened #${opened.right} as a draft.`, yield* startReview(opened.right, "opened"), yield* ciRemark(as)]
  if (!isPermanent(opened.left)) return yield* opened.left
  const { message } = opened.left
  return [
    `The work is on the branch \`${branch.name}\`, but GitHub did not let Flightsteer open a pull request.`,
    `**${linkToOpen(linksOf(job.url, harness.linkHosts), wanted)}**.`,
    message.includes("not permitted to create") ? openingSetting : asLine(message),
  ]
})

/** An issue does not show the commits on its branch, and their trailers may hold a receipt that no post does. */
export const rememberOwnPushes = Effect.gen(function* () {
  const { harness } = yield* CurrentJob
  if (!capabilitiesOf(harness).ownBranch) return
  const receipts = yield* Receipts
  const { commits } = yield* findOwnBranch
  const { entries } = yield* receipts.ledger
  const all = readLedger(yield* ItemTracker.item, harness, receipts.signer, entries, commits).entries
  yield* Effect.forEach(all.slice(entries.length), receipts.remember)
})

const proposeEarlierPush = Effect.fnUntraced(function* (item: Item, { receipt }: Entry) {
  const branch = yield* findOwnBranch
  const [tip] = branch.commits
  if (tip === undefined || !item.open) return []
  const body = descriptionOf(
    item.number,
    "The job that wrote this ended before it could describe the work, or say how the tests ended.",
    footerOf(receipt.fates.map(({ by }) => by)),
  )
  const [title = branch.name] = tip.message.split("\n", 1)
  return yield* proposeBranch(
    branch,
    { base: yield* (yield* Forge).defaultBranch, title, body },
    yield* pusherFor(item),
  )
})

/** For a commit whose job ended before it had told of it. */
export const finishPush = Effect.fn("finishPush")(function* (entry: Entry) {
  const item = yield* ItemTracker.item
  const remarks = capabilitiesOf((yield* CurrentJob).harness).ownBranch
    ? yield* proposeEarlierPush(item, entry)
    : [item.open && (yield* startReview(item.number, "synchronize"))]
  if (remarks.some(Boolean)) yield* StatusComment.note(sentences(...remarks))
})
