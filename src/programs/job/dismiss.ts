import { Effect } from "effect"
import { fateOf, openRequests, type Request, type Snapshot } from "../../domain/decide/request.ts"
import { dismissalOf, renderDismissal } from "../../domain/publish/dismissal.ts"
import { openFindings } from "../../domain/publish/finding.ts"
import { renderReplies } from "../../domain/publish/replies.ts"
import { receiptMarker } from "../../domain/receipt/markers.ts"
import { recordedBy } from "../../domain/receipt/receipt.ts"
import { afterPublish } from "../publish/after-publish.ts"
import { postComment } from "../publish/post-once.ts"
import { postReplies, unlessRepliesRefused } from "../publish/replies.ts"
import { addPending } from "./head-status.ts"
import { Receipts } from "./receipts.ts"

/** Closes the findings that these requests name, and says so in one post: in their threads, or else in the conversation. */
const dismiss = Effect.fn("dismiss")(function* ({ item }: Snapshot, requests: ReadonlyArray<Request>) {
  const receipts = yield* Receipts
  const { covers } = yield* receipts.ledger
  const dismissals = requests.map((request) => dismissalOf(item, covers?.findings ?? [], request))
  yield* addPending(covers?.state.head)
  const receipt = yield* receipts.draft({
    fates: requests.map((request) => fateOf(request, "answered")),
    consumed: requests.map(({ followUp }) => followUp.runId),
    closed: dismissals.flatMap(({ findings }) => findings.map(({ id }) => ({ id, how: "dismissed" as const }))),
  })
  const open = openFindings(item, recordedBy(receipt).covers)
  const answers = dismissals.map((one) => ({ request: one.request, text: renderDismissal(one, open) }))
  const inThreads = answers.flatMap((one) => (one.request.thread ? { ...one, thread: one.request.thread } : []))
  const { signer } = receipts
  const comment = postComment(
    receipt,
    `${receiptMarker(receipt, signer)}\n${answers.map(({ text }) => text).join("\n\n")}`,
  )
  const reply = unlessRepliesRefused(postReplies(receipt, renderReplies(inThreads, { receipt, signer }, false)))
  const posted = yield* receipts.publishing(
    inThreads.length === 0
      ? comment
      : Effect.filterOrElse(
          reply,
          (entry) => entry !== undefined,
          () => comment,
        ),
  )
  const entry = { ...posted, finished: false }
  yield* Effect.zipRight(receipts.remember(entry), afterPublish(entry))
})

/** Serves each `/fs-dismiss` that is owed, with no agent. The status also takes in the threads that people have resolved. */
export const serveDismissals = Effect.fnUntraced(function* (snapshot: Snapshot) {
  const { dismissals } = openRequests((yield* Receipts.ledger).handled, snapshot)
  for (const inThread of [true, false]) {
    const some = dismissals.filter(({ thread }) => (thread !== undefined) === inThread)
    if (some.length > 0) yield* dismiss(snapshot, some)
  }
})
