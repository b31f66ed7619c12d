import { Effect, Schema } from "effect"
import { cancelCommand } from "../../domain/item/command.ts"
import { itemNouns } from "../../domain/item/item.ts"
import type { Harness } from "../../domain/stage/harness.ts"
import { Forge, isOutage } from "../../services/forge.ts"

export class SteerError extends Schema.TaggedError<SteerError>()("SteerError", { message: Schema.String }) {}

/** GitHub's limit for a comment. */
export const longestComment = 65_536

export interface Addressee {
  readonly item: number
  /** The stages that the repository has. */
  readonly stages: ReadonlyArray<Harness>
  readonly stage?: string | undefined
}

const refuse = (message: string) => new SteerError({ message })

/** An unknown name must not be posted: nothing would serve it, and after `/fs-cancel` it would stop every stage. */
const named = (stages: Addressee["stages"], name: string) => {
  const found = stages.find(({ stage }) => stage === name.toLowerCase())
  const known = stages.map(({ stage }) => stage).join(", ")
  return found
    ? Effect.succeed(found)
    : refuse(`There is no stage ${name}. Pass one of ${known} as --stage, or run this in a clone that defines it.`)
}

const kindOfOpen = Effect.fnUntraced(function* (item: number) {
  const { kind, open } = yield* (yield* Forge).itemSummary(item)
  return open ? kind : yield* refuse(`#${item} is closed, so nothing runs on it. Reopen it first.`)
})

/** The stage that was asked for, or else the item's usual one, if it fits the item. */
const choose = Effect.fnUntraced(function* ({ item, stages, stage }: Addressee) {
  const asked = stage === undefined ? undefined : yield* named(stages, stage)
  const kind = yield* kindOfOpen(item)
  const chosen = asked ?? (yield* named(stages, kind === "pull" ? "review" : "triage"))
  if (chosen.items.includes(kind)) return chosen
  return yield* refuse(
    `#${item} is ${itemNouns[kind]}, which ${chosen.stage} does not work on. Choose another --stage.`,
  )
})

const post = Effect.fnUntraced(function* (item: number, body: string) {
  const forge = yield* Forge
  return yield* Effect.mapError(forge.comment(item, body, "job"), (error) =>
    isOutage(error) ? refuse(`${error.message} It may be there all the same: look before you retry.`) : error,
  )
})

/** Posts a stage's command with this text, as the token's owner. Route authorizes it like any other comment. */
export const steer = Effect.fn("steer")(function* (to: Addressee, text: string) {
  if (text.trim() === "") return yield* refuse("The text is blank. Say what the agent should do.")
  const tooLong = refuse(`The text does not fit a comment of ${longestComment} characters. Shorten it.`)
  if (text.trim().length > longestComment) return yield* tooLong
  const stage = yield* choose(to)
  const body = `${stage.command} ${text.trim()}`
  if (body.length > longestComment) return yield* tooLong
  return { stage, comment: yield* post(to.item, body) }
})

/** Posts `/fs-cancel`, for one stage or for all. */
export const cancel = Effect.fn("cancel")(function* (to: Addressee) {
  if (to.stage === undefined) yield* kindOfOpen(to.item)
  const stage = to.stage === undefined ? undefined : (yield* choose(to)).stage
  const command = stage === undefined ? cancelCommand : `${cancelCommand} ${stage}`
  return { stage, command, comment: yield* post(to.item, command) }
})
