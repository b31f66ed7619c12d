import { Schema } from "effect"
import { digestOf } from "../text/digest.ts"
import type { Item } from "./item.ts"

/** The parts of an item whose change is worth an agent's time. Texts are held as digests. */
export const State = Schema.Struct({
  head: Schema.optional(Schema.String),
  base: Schema.optional(Schema.String),
  title: Schema.String,
  body: Schema.String,
  labels: Schema.String,
})
export type State = typeof State.Type

export type Aspect = keyof State

const aspects: ReadonlyArray<Aspect> = ["head", "base", "title", "body", "labels"]

export const labelsDigest = (labels: ReadonlyArray<string>): string => digestOf(labels.toSorted())

/** Each poll asks for the state, and the item seldom changes between two. */
const states = new WeakMap<Item, State>()

export const stateOf = (item: Item): State => {
  const state = states.get(item) ?? {
    head: item.pull?.head,
    base: item.pull?.base,
    title: digestOf([item.title]),
    body: digestOf([item.body]),
    labels: labelsDigest(item.labels),
  }
  states.set(item, state)
  return state
}

export const changes = (earlier: State | undefined, item: Item): ReadonlyArray<Aspect> => {
  const now = stateOf(item)
  return aspects.filter((aspect) => earlier?.[aspect] !== now[aspect])
}

/** Whether the item has moved past a result: a pull request by its diff, an issue by its text. */
export const isStale = (covered: State, item: Item): boolean => {
  const decisive: ReadonlyArray<Aspect> = item.pull === undefined ? ["title", "body"] : ["head", "base"]
  return changes(covered, item).some((aspect) => decisive.includes(aspect))
}

export const shortSha = (sha: string): string => sha.slice(0, 7)
