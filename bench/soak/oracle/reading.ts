/** What a message told the agent, and what a head changes. */
import { outsideContext, type SentMessage } from "../../../src/testing/agent-script.ts"
import type { Lane, Request } from "./lane.ts"
import { askIn, versionsOf } from "./markers.ts"

/** The amendments that the request may become: one for each text that its author had given it by `at`. */
export const wordings = ({ stage }: Lane, { comment }: Request, at: number): ReadonlyArray<string> =>
  (comment ? versionsOf(comment) : []).flatMap(({ by, body, at: written }) => {
    const ask = by === comment?.author.login && written <= at ? askIn(body, stage) : undefined
    if (typeof ask !== "object") return []
    return [ask.text === "" ? `Comment from @${by}:\n${body}` : `Instruction from @${by}: ${ask.text}`]
  })

/** Each amendment of a message, whole. */
export const amendmentsIn = ({ text }: SentMessage): ReadonlyArray<string> =>
  outsideContext(text)
    .split(/^(?=(?:Instruction|Comment) from @|Work-item context\.)/m)
    .filter((part) => /^\w+ from @/.test(part))
    .map((part) => part.trim())

export const isNote = ({ text }: SentMessage): boolean => text.startsWith("Runner note:")

const diffOf = ({ model: { repository }, item }: Lane, head: string) => {
  const before = repository.files(repository.mergeBase(item.pull?.base ?? head, head) ?? head)
  const after = repository.files(head)
  const paths = Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path])
  return Object.fromEntries(paths.map((path) => [path, JSON.stringify([before[path], after[path]])]))
}

/** The files in which the diffs of two heads differ. An issue has no heads, and so no such files. */
export const differing = (lane: Lane, one: string | undefined, other: string | undefined): ReadonlyArray<string> => {
  if (one === other) return []
  const [first, second] = [one ? diffOf(lane, one) : {}, other ? diffOf(lane, other) : {}]
  return Object.keys({ ...first, ...second }).filter((path) => first[path] !== second[path])
}
