/** Where an issue's text is the task, a request approves that text as it stood, and nothing that a stranger adds. */

import { Array as Arr } from "effect"
import type { FollowUp } from "../item/follow-up.ts"
import { type Comment, type Item, sameLogin } from "../item/item.ts"
import type { TextHistory, Version } from "../item/text-history.ts"
import { includesName } from "../text/words.ts"

/** The moment of a request. Times are whole seconds, and an edit in that very second counts as later. */
export interface Approval {
  readonly at: number
  readonly comment: number | undefined
}

/** A run begins some seconds after its event, and an edit fits in between. So the event's own time counts. */
export const approvalBy = (
  { at, actor, comment: id }: FollowUp,
  { comments }: Item,
  { labelled }: TextHistory,
  labels: ReadonlyArray<string>,
): Approval => {
  const event =
    id === undefined
      ? labelled.findLast((one) => one.at <= at && sameLogin(one.by, actor) && includesName(labels, one.label))?.at
      : comments.find((comment) => comment.id === id)?.createdAt
  return { at: event ?? at, comment: id }
}

const isPostedLater = ({ id, createdAt }: Comment, { at, comment }: Approval) =>
  comment === undefined ? createdAt >= at : id > comment

/** Who has written a comment's text since the approval. */
const laterAuthorsOf = (comment: Comment, approval: Approval): ReadonlyArray<string> => [
  ...(isPostedLater(comment, approval) ? [comment.author] : []),
  ...(comment.edit !== undefined && comment.edit.at >= approval.at ? [comment.author, comment.edit.by] : []),
]

/** The logins whose role decides what is approved. */
export const laterAuthors = (item: Item, { titles, bodies }: TextHistory, approval: Approval): ReadonlySet<string> =>
  new Set([
    ...[...titles, ...bodies].filter(({ at }) => at >= approval.at).map(({ by }) => by),
    ...item.comments.flatMap((comment) => laterAuthorsOf(comment, approval)),
  ])

/**
 * The item with only what is approved, or nothing if the history no longer holds that. An edit by someone with the role
 * counts, unless it follows a stranger's: someone who only ticks a box may not have seen what the stranger changed.
 */
export const asApproved = (
  item: Item,
  history: TextHistory,
  approval: Approval,
  trusted: ReadonlySet<string>,
): Item | undefined => {
  const textOf = (current: string, versions: ReadonlyArray<Version>) => {
    if (versions.length === 0) return current
    const stood = versions.findLastIndex(({ at }, index) => at < approval.at || (index === 0 && at <= item.createdAt))
    if (stood < 0) return undefined
    const approved = [versions[stood], ...Arr.takeWhile(versions.slice(stood + 1), ({ by }) => trusted.has(by))]
    return approved.some((version) => version?.text === current) ? current : approved.at(-1)?.text
  }
  const [title, body] = [textOf(item.title, history.titles), textOf(item.body, history.bodies)]
  if (title === undefined || body === undefined) return undefined
  const comments = item.comments.filter((one) => laterAuthorsOf(one, approval).every((login) => trusted.has(login)))
  return { ...item, title, body, comments }
}
