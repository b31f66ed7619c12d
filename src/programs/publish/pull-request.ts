import { Effect } from "effect"
import type { Results } from "../../domain/agent/result.ts"
import { hasWork } from "../../domain/item/diff.ts"
import { openPullOf } from "../../domain/item/own-branch.ts"
import { commitMessage, renderComment, subjectOf, testReports } from "../../domain/publish/publication.ts"
import { isQuestion, issueChanged, renderDescription } from "../../domain/publish/pull-request.ts"
import { followTemplate } from "../../domain/publish/pull-template.ts"
import { sentences } from "../../domain/text/words.ts"
import { keepWork } from "../agent/kept-work.ts"
import { approvedIssue, IssueWork } from "../job/issue-work.ts"
import { findOwnBranch } from "../job/own-branch.ts"
import { publishing, Receipts } from "../job/receipts.ts"
import { proposeBranch, pusherFor } from "./after-push.ts"
import { postComment } from "./post-once.ts"
import type { Publication, Published, Publisher } from "./publisher.ts"
import { notPushed, pushChange } from "./push-change.ts"

/**
 * The commit is the publication, and the pull request and the comment follow from it. The branch's name follows from
 * the issue, so no job can make a second one. With a question or with no change, the comment is the publication.
 */
const publishPull = Effect.fnUntraced(function* (publication: Publication<Results["pull-request"]>) {
  const { item, change, receipt, result, command, links } = publication
  const work = yield* Effect.orDie(Effect.flatMap(IssueWork, Effect.fromNullable))
  const approved = yield* approvedIssue(work, item)
  const changed =
    (publication.stale || approved?.title !== item.title || approved.body !== item.body) && issueChanged(command)
  const say = (text: string, ...remarks: ReadonlyArray<string | false>) =>
    postComment(receipt, renderComment({ ...publication, stale: false }, text, sentences(...remarks), changed))

  if (isQuestion(result.question)) {
    yield* keepWork(change)
    return yield* say(
      result.question,
      `Nothing was pushed, because the agent has a question. Once it is answered, comment \`${command}\`.`,
    )
  }
  const branch = yield* findOwnBranch
  if (branch.name !== work.branch.name)
    return yield* notPushed("push-refused", {
      message: `Its pull request was closed meanwhile. To start anew, comment ${command}.`,
    })
  const isOpen = openPullOf(branch) !== undefined
  if (!hasWork(change) && (isOpen || branch.commits.length === 0))
    return yield* say(result.summary, "Nothing was changed.")

  const as = yield* pusherFor(item)
  const target = {
    branch: branch.name,
    message: commitMessage(result, publication),
    isNew: branch.commits.length === 0,
    as,
  }
  const commit = hasWork(change) ? yield* pushChange(change, target, work.base.name) : undefined
  const pushed = { receipt, place: "commit", post: undefined } satisfies Published
  if (commit !== undefined) yield* Receipts.remember({ ...pushed, finished: false })

  const tests = testReports[result.tests]
  const body = renderDescription({
    issue: item.number,
    askedBy: [work.cause.actor, ...receipt.fates.flatMap(({ by, fate }) => (fate === "answered" ? by : []))],
    text: followTemplate(result.summary, work.template),
    remarks: [tests, changed],
    links,
  })
  const proposed = yield* proposeBranch(branch, { base: work.base.name, title: subjectOf(result, receipt), body }, as)
  const posted = yield* say(result.summary, isOpen && `Pushed ${commit}.`, ...proposed, tests)
  return commit === undefined ? posted : pushed
}, publishing)

export const pullRequestPublisher: Publisher<"pull-request"> = { publish: publishPull }
