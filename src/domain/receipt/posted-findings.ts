import { type Item, isBot, sameLogin, type Thread } from "../item/item.ts"
import { clip } from "../text/markdown-line.ts"

export const findingMarkerStart = "<!-- flightsteer:finding "

export const findingMarker = (id: string): string => `${findingMarkerStart}${id} -->`

/** A description's first sentence, as plain text with no link and no Markdown. */
export const titleOf = (description: string): string => {
  const [sentence = ""] = description.slice(0, 400).split(/(?<=.{20})\.(?:\s+(?=[A-Z`])|$)|\n\n/)
  return clip(sentence.replace(/\S*(?::\/\/|www\.)\S*|&#?\w+;|[`*[\]@#\\]|<(?![ =])|(?<![ =-])>/g, ""), 80)
}

const findingsIn = (body: string) =>
  body
    .split(findingMarkerStart)
    .slice(1)
    .map((part) => ({ id: part.slice(0, part.indexOf(" ")), text: part.slice(part.indexOf(">") + 1).trim() }))

export interface PostedFinding {
  readonly text: string
  readonly thread: Thread | undefined
  /** What follows `#` in a link to its post. */
  readonly fragment: string
}

/** Each finding on the item, by its id. The first post counts, so that nobody can replace it with a copy. */
export const postedFindings = (item: Item): ReadonlyMap<string, PostedFinding> => {
  const posts = [
    ...item.threads.map((thread) => ({ post: thread.posts[0], thread, prefix: "discussion_r" })),
    ...item.reviews.map((post) => ({ post, thread: undefined, prefix: "pullrequestreview-" })),
    ...item.comments.map((post) => ({ post, thread: undefined, prefix: "issuecomment-" })),
  ]
  const all = posts.flatMap(({ post, thread, prefix }) =>
    post !== undefined && isBot(post.author)
      ? findingsIn(post.body).map(({ id, text }) => [id, { text, thread, fragment: prefix + post.id }] as const)
      : [],
  )
  return new Map(all.toReversed())
}

/** GitHub lets a pull request's author resolve its threads. On a fork that is no one whom the repository trusts. */
export const isResolved = ({ author, pull }: Item, thread: Thread | undefined): boolean => {
  const by = thread?.resolved ? thread.resolvedBy : undefined
  return by !== undefined && !isBot(by) && !(pull?.fork && sameLogin(by, author))
}
