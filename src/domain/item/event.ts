import { includesName } from "../text/words.ts"
import type { ItemKind } from "./item.ts"

export interface Account {
  readonly login: string
  readonly bot: boolean
}

/** What happened to an item, from the payload that GitHub gave the run. */
export interface ItemEvent {
  /** Such as `pull_request.opened`. `pull_request_target` counts as `pull_request`. */
  readonly name: string
  readonly sender: Account
  /** Whether the run has the repository's secrets and a token that can write. */
  readonly privileged: boolean
  readonly item: {
    readonly number: number
    readonly kind: ItemKind
    readonly author: Account
    readonly open: boolean
    readonly draft: boolean
    /** A comment's payload does not say. */
    readonly fork: boolean | undefined
    readonly labels: ReadonlyArray<string>
    /** A pull request's branch, where the payload names it. */
    readonly branch?: string | undefined
  }
  /** A dispatch stands in for the event of a push by a stage. Its payload holds nothing of the item but its number. */
  readonly dispatched?: boolean
  /** The comment or review that the event is about. */
  readonly post:
    | {
        readonly id: number
        readonly author: Account
        readonly body: string
        /** For a reply, the inline comment that opens its thread. */
        readonly replyTo?: number | undefined
      }
    | undefined
  /** The label that was added or removed. */
  readonly label: string | undefined
  readonly baseChanged: boolean
  /** The pull request's head, or the commit that a merge queue made of it. */
  readonly head?: string | undefined
}

export const mergeGroupEvent = "merge_group.checks_requested"

export const hasLabel = ({ item }: { readonly item: Pick<ItemEvent["item"], "labels"> }, name: string): boolean =>
  includesName(item.labels, name)

export const changesLabel = (event: ItemEvent, how: "labeled" | "unlabeled", name: string): boolean =>
  event.name === `pull_request.${how}` && includesName([name], event.label)
