import { Option } from "effect"
import { sha256 } from "../../domain/text/digest.ts"
import { initialize } from "./history.ts"
import { type Files, fullRef, type Repository } from "./repository.ts"
import { cachedTextDiff } from "./text-diff.ts"

interface Commit {
  readonly sha: string
  /** Higher than that of each ancestor. */
  readonly order: number
  readonly parents: ReadonlyArray<Commit>
  readonly message: string
  readonly files: Files
}

const ancestry = (tip: Commit): Set<Commit> => {
  const found = new Set([tip])
  for (const commit of found) for (const parent of commit.parents) found.add(parent)
  return found
}

/** A repository of text files in memory. The same calls in the same order give the same shas. */
export const memoryRepository = ({ defaultBranch = "main" }: { readonly defaultBranch?: string } = {}): Repository => {
  const commits = new Map<string, Commit>()
  const refs = new Map<string, string>()
  const compare = cachedTextDiff()
  const tip = (ref: string) => refs.get(fullRef(ref))
  const find = (name: string) =>
    Option.getOrThrowWith(
      Option.fromNullable(commits.get(tip(name) ?? name)),
      () => new Error(`The repository has no ${name}.`),
    )
  const history = (name: string) => [...ancestry(find(name))].sort((one, other) => one.order - other.order)
  const mergeBase = (one: string, other: string) => {
    const shared = ancestry(find(one))
    return history(other).findLast((commit) => shared.has(commit))?.sha
  }

  return initialize({
    defaultBranch,
    tip,
    mergeBase,
    setRef: (ref, sha) => void refs.set(fullRef(ref), find(sha).sha),
    deleteRef: (ref) => void refs.delete(fullRef(ref)),
    files: (sha) => find(sha).files,
    file: (sha, path) => find(sha).files[path],
    commit: ({ ref, parents: names = [tip(ref) ?? defaultBranch], files: changes, message }) => {
      const parents = names.map(find)
      const files = { ...parents[0]?.files }
      for (const [path, content] of Object.entries(changes)) {
        if (content === null) delete files[path]
        else files[path] = content
      }
      const sha = sha256(`${commits.size} ${message}`).slice(0, 40)
      commits.set(sha, { sha, order: commits.size, parents, message, files })
      refs.set(fullRef(ref), sha)
      return sha
    },
    log: (base, head) => {
      const known = ancestry(find(base))
      return history(head).flatMap((commit) => (known.has(commit) ? [] : { sha: commit.sha, message: commit.message }))
    },
    showsLine: (base, head, path, line, from = line) => {
      const fork = mergeBase(base, head)
      if (fork === undefined) return false
      const { lines } = compare(path, find(fork).files[path], find(head).files[path]).file
      return lines.some(([first, last]) => first <= from && line <= last)
    },
  })
}
