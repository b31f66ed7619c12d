import { Effect } from "effect"
import type { ItemEvent } from "../domain/event.ts"
import { type Harness, writes } from "../domain/harness.ts"
import { claimOf, decide, type Routing } from "../domain/routing.ts"
import type { Settings } from "../domain/settings.ts"
import { Forge } from "../services/forge.ts"

export interface RouteInput {
  /** Absent for an event that is not about an item. */
  readonly event: ItemEvent | undefined
  readonly settings: Settings
  readonly attempt: number
}

/** Only a re-run can find its reply there already, so a first attempt does not look. */
const replyOnce = Effect.fn("replyOnce")(function* (item: number, post: number, text: string, attempt: number) {
  const forge = yield* Forge
  const mark = `<!-- flightsteer:reply ${post} -->`
  if (attempt > 1 && (yield* forge.item(item)).comments.some(({ body }) => body.endsWith(mark))) return
  yield* forge.comment(item, `${text} ${mark}`, "job")
})

/** Authorizes an event and chooses its stages. It fails if it cannot decide: a green run would drop the command. */
export const route = Effect.fn("route")(function* ({ event, settings, attempt }: RouteInput) {
  if (event === undefined) return { stages: [], reason: "the event is not about a pull request or an issue" }
  const claim = claimOf(event, settings)
  if (claim._tag === "Ignore") return decide(claim, "none", false)

  const forge = yield* Forge
  const { item, post } = event
  // A bot has no role to look up. Only one that the settings list gets this far.
  const role = claim.by.bot ? "write" : yield* forge.role(claim.by.login)
  const wouldPush = item.kind === "pull" && decide(claim, role, false).stages.some(writes)
  const routing: Routing = decide(claim, role, wouldPush && (item.fork ?? (yield* forge.isFork(item.number))))

  if (post !== undefined) {
    const answer = routing.reply
      ? replyOnce(item.number, post.id, routing.reply, attempt)
      : Effect.when(forge.react(post.id), () => routing.stages.length > 0)
    yield* Effect.catchAll(answer, (error) => Effect.logWarning(`Could not answer the command. ${error.message}`))
  }
  return routing
})
