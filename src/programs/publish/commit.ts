import { Effect } from "effect"
import type { Results } from "../../domain/agent/result.ts"
import { hasWork } from "../../domain/item/diff.ts"
import { sameLogin } from "../../domain/item/item.ts"
import { isOwnPull } from "../../domain/item/own-branch.ts"
import { commitMessage, testReports } from "../../domain/publish/publication.ts"
import { codeSpan } from "../../domain/text/markdown-line.ts"
import { sentences } from "../../domain/text/words.ts"
import { ItemTracker } from "../job/item-tracker.ts"
import { publishing, Receipts } from "../job/receipts.ts"
import { ciRemark, startReview } from "./after-push.ts"
import type { Publication, Published, Publisher } from "./publisher.ts"
import { pushChange } from "./push-change.ts"
import { reportCommit } from "./thread-results.ts"

/** The commit is the publication, and the comment only tells of it. With no change, the comment is. */
const publishCommit = Effect.fnUntraced(function* (publication: Publication<Results["commit"]>) {
  const { item, change, receipt, result } = publication
  const tests = testReports[result.tests]
  if (!hasWork(change) || item.pull === undefined)
    return yield* reportCommit(publication, `Nothing was changed. ${tests}`)

  // Only a pull request that the App opened is known not to come from a stranger's issue.
  const { logins } = yield* ItemTracker
  const as = isOwnPull(item.pull) && !sameLogin(item.author, logins?.publisher ?? "") ? "job" : "publisher"
  const { branch, base } = item.pull
  const commit = yield* pushChange(change, { branch, message: commitMessage(result, publication), as }, base)
  const { covers } = receipt
  const pushed = { ...receipt, covers: covers && { ...covers, state: { ...covers.state, head: commit } } }
  yield* Receipts.remember({ receipt: pushed, place: "commit", post: undefined, finished: false })
  const remarks = sentences(
    `Pushed ${commit}${change.merges === undefined ? "" : `, which merges ${codeSpan(base)}`}.`,
    tests,
    yield* startReview(item.number, "synchronize"),
    yield* ciRemark(as),
  )
  yield* reportCommit({ ...publication, receipt: pushed, stale: false }, remarks)
  return { receipt: pushed, place: "commit", post: undefined } satisfies Published
}, publishing)

export const commitPublisher: Publisher<"commit"> = { publish: publishCommit }
