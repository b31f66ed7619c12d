import { Effect, Either, Option, Schema } from "effect"
import { instructionsIn } from "../../domain/agent/answers.ts"
import type { Coverage } from "../../domain/agent/delivery.ts"
import { parseResult, type Result, resultFile, resultLimit } from "../../domain/agent/result.ts"
import type { Facts } from "../../domain/agent/result-facts.ts"
import type { Change } from "../../domain/item/diff.ts"
import { canCommit, hasFindings } from "../../domain/stage/harness.ts"
import { Credentials } from "../../services/credentials.ts"
import { type HookContext, Hooks } from "../../services/hooks.ts"
import { Records } from "../../services/records.ts"
import { CurrentJob } from "../job/current-job.ts"
import { ownHead } from "../job/issue-work.ts"
import { OpenCheckout } from "../job/open-checkout.ts"
import { Receipts } from "../job/receipts.ts"
import { refusedPatch, secretFinder } from "./kept-work.ts"
import { LockedSandbox } from "./locked-sandbox.ts"
import { AgentSession } from "./session.ts"

/** What the agent left cannot be published, for a reason that it can mend. */
export class InvalidResult extends Schema.TaggedError<InvalidResult>()("InvalidResult", {
  reason: Schema.Literal("missing", "unreadable", "malformed", "conflict", "protected-path", "script"),
  message: Schema.String,
  cause: Schema.optional(Schema.Defect),
}) {}

export interface Output {
  readonly result: Result
  readonly json: string
  /** A writing agent's work. */
  readonly change: Change | undefined
}

const isProtected = (path: string) => /^\.(?:github|flightsteer)(?:\/|$)/i.test(path)

const invalidFrom = (reason: InvalidResult["reason"]) => (cause: { readonly message: string }) =>
  new InvalidResult({ reason, message: cause.message, cause })

const collectChange = Effect.fnUntraced(function* (head: string) {
  const { harness } = yield* CurrentJob
  const find = yield* secretFinder
  const checkout = yield* OpenCheckout
  const change = yield* (yield* LockedSandbox)
    .use((box) => checkout.collect(box, head, find))
    .pipe(Effect.catchTag("Conflict", invalidFrom("conflict")))
  const forbidden = harness.allowProtectedPaths ? [] : change.paths.filter(isProtected)
  if (forbidden.length === 0) return change
  yield* (yield* Records).save(refusedPatch, change.patch)
  return yield* new InvalidResult({
    reason: "protected-path",
    message: `This stage may not change ${forbidden.slice(0, 10).join(", ")}. Undo that. The patch is kept as ${refusedPatch} in the run's artifact.`,
  })
})

/** On the last try a missing answer no longer holds the result back: only its request stays unanswered. */
const factsFor = Effect.fnUntraced(function* ({ shownDiff, requests }: Coverage, iteration: number) {
  const { harness } = yield* CurrentJob
  const needsFiles = shownDiff !== undefined && hasFindings(harness)
  return {
    head: shownDiff?.head,
    checkout: (yield* LockedSandbox).paths.checkout,
    changed: shownDiff?.files.map(({ path }) => path) ?? [],
    files: new Set(needsFiles ? yield* (yield* OpenCheckout).files(shownDiff.head) : []),
    findings: (yield* Receipts.ledger).covers?.findings.map(({ id }) => id) ?? [],
    instructions: iteration < harness.validation.maxIterations ? instructionsIn(harness, requests) : [],
  } satisfies Facts
})

/** Takes the result, and a writing agent's changes, out of the sandbox. None of it is trusted. */
export const collectResult = Effect.fn("collectResult")(function* (
  coverage: Coverage,
  hook: HookContext,
  iteration: number,
) {
  const { harness } = yield* CurrentJob
  const sandbox = yield* LockedSandbox
  const { mask } = yield* Credentials
  const head = coverage.shownDiff?.head
  const path = `${sandbox.paths.output}/${resultFile}`
  const handedIn = yield* (yield* AgentSession).result
  const bytes = yield* sandbox.use((box) =>
    Effect.zipRight(
      box.sweep,
      Option.isSome(handedIn)
        ? Effect.succeedSome(new TextEncoder().encode(handedIn.value))
        : Effect.mapError(box.read(path, resultLimit), invalidFrom("unreadable")),
    ),
  )
  if (Option.isNone(bytes))
    return yield* new InvalidResult({
      reason: "missing",
      message: `No result was handed in, or written to ${path}, after the last message.`,
    })
  const parsed = parseResult(harness, bytes.value, { ...(yield* factsFor(coverage, iteration)), mask })
  if (Either.isRight(parsed)) yield* (yield* Records).save("result.json", parsed.right.json)

  // The agent hears of the faults in its result and in its changes at once, since it may have only one more try.
  const malformed = Either.mapLeft(parsed, (message) => new InvalidResult({ reason: "malformed", message }))
  const withBoth = (fault: InvalidResult) =>
    Either.isLeft(parsed)
      ? new InvalidResult({ reason: fault.reason, message: `${parsed.left}\n${fault.message}`, cause: fault })
      : fault
  const onto = head ?? (yield* ownHead)
  const change =
    canCommit(harness) && onto !== undefined
      ? yield* Effect.catchTag(collectChange(onto), "InvalidResult", withBoth)
      : undefined
  const { result, json } = yield* malformed
  const complaint = yield* (yield* Hooks).validate({ ...hook, iteration, result: json })
  if (Option.isSome(complaint)) return yield* new InvalidResult({ reason: "script", message: complaint.value })
  return { result, json, change } satisfies Output
})
