import type { Request } from "../decide/request.ts"
import type { ChangedFile, Interdiff } from "../item/diff.ts"
import type { Item, Post } from "../item/item.ts"
import { allNotes, type Note, newNotes, type Seen, unresolvedNotes, withoutMarkers } from "../item/thread.ts"
import type { Ledger } from "../receipt/ledger.ts"
import { canCommit, type Harness } from "../stage/harness.ts"
import { defang } from "./defang.ts"
import type { Context } from "./envelope.ts"

/** The items of a message's context, least important first. None is defanged yet. */
type Items = ReadonlyArray<string>

const fileLine = ({ status, path, additions, deletions }: ChangedFile) =>
  `${status} ${path} (+${additions} -${deletions})`

export const describeFiles = (heading: string, { files, omitted }: Interdiff): Items => [
  [heading, ...(files.length === 0 ? ["none"] : files.map(fileLine))].join("\n"),
  ...(omitted.length === 0 ? [] : [["Left out of the patch, and present in the checkout:", ...omitted].join("\n")]),
]

export const describeMove = (change: Interdiff): Items =>
  describeFiles("Files that the author changed since the earlier head:", change)

const besides = (requests: ReadonlyArray<Request>, notes: ReadonlyArray<Note>): Items => {
  // Ids of different kinds can be the same. A request's thread is shown apart.
  const nameOf = ({ id, author, createdAt }: Post) => `${id} ${author} ${createdAt}`
  const asked = new Set(requests.flatMap(({ comment, thread }) => thread?.posts ?? comment ?? []).map(nameOf))
  const once = new Map(notes.map((note) => [note.post, note]))
  return [...once.values()].filter(({ post }) => !asked.has(nameOf(post))).map(({ text }) => text)
}

export const describeItem = (item: Item): Items => [
  `Body:\n${item.body.trim() || "(empty)"}`,
  `Title: ${item.title}\nAuthor: @${item.author}\nLabels: ${item.labels.join(", ") || "none"}` +
    (item.pull === undefined ? "" : `\nBranch: ${item.pull.branch}, into ${item.pull.base}`),
]

/** What a new session learns of the conversation: all of it, or on a warm start what is new since `seen`. */
export const openingNotes = (
  harness: Harness,
  item: Item,
  requests: ReadonlyArray<Request>,
  seen: Seen | undefined,
): Items => besides(requests, [...newNotes(item, seen), ...(canCommit(harness) ? unresolvedNotes(item) : [])])

/** Whether a message with this context and these requests holds the whole thread. */
export const holdsThread = ({ inline, overflow }: Context, item: Item, requests: ReadonlyArray<Request>): boolean =>
  overflow.length === 0 && besides(requests, allNotes(item)).every((text) => inline.includes(defang(text)))

/** What the stage said before. It is the agent's own earlier text, and still only context. */
export const earlierWork = (ledger: Ledger): Items => {
  const last = ledger.entries.findLast(
    ({ receipt, place, post }) => post && place !== "status" && receipt.covers && !receipt.covers.carried,
  )?.post
  return last === undefined ? [] : [`The last result:\n${withoutMarkers(last.body)}`]
}

const labelChange = (before: ReadonlyArray<string>, after: ReadonlyArray<string>): Items => {
  const list = (verb: string, labels: ReadonlyArray<string>, without: ReadonlyArray<string>) => {
    const names = labels.filter((label) => !without.includes(label)).toSorted()
    return names.length === 0 ? [] : [`${verb} ${names.join(", ")}`]
  }
  const parts = [...list("added", after, before), ...list("removed", before, after)]
  return parts.length === 0 ? [] : [`Labels changed: ${parts.join("; ")}`]
}

/** What a running session learns, besides a head move: the new posts, then the changed state. */
export const news = (before: Item, item: Item, requests: ReadonlyArray<Request>, seen: Seen | undefined): Items => [
  ...besides(requests, newNotes(item, seen)),
  ...(item.title === before.title ? [] : [`Title is now: ${item.title}`]),
  ...(item.body === before.body ? [] : [`Body was edited. It now reads:\n${item.body.trim() || "(empty)"}`]),
  ...labelChange(before.labels, item.labels),
  ...(item.pull?.base === before.pull?.base ? [] : [`The base branch is now: ${item.pull?.base}`]),
]
