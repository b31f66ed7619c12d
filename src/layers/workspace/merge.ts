import { Effect } from "effect"
import { exited, fieldsOf, type Git } from "./git.ts"

/** A three-way merge of trees, or of commits' trees. A conflict in text is left between markers. */
export const mergeTrees = Effect.fnUntraced(function* (
  git: Git,
  { base, ours, theirs }: { readonly base: string; readonly ours: string; readonly theirs: string },
) {
  if (base === ours) return { tree: theirs, conflicts: [] }
  // Before git 2.40 `merge-tree` cannot be told the base, so the three get a history of their own.
  const commit = (tree: string, ...parent: ReadonlyArray<string>) =>
    git.text(["commit-tree", "-m", "merge", ...parent, `${tree}^{tree}`])
  const root = yield* commit(base)
  const sides = yield* Effect.forEach([ours, theirs], (side) => commit(side, "-p", root))
  const merged = yield* git.attempt(["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ...sides])
  const [tree, ...conflicts] = fieldsOf(merged.stdout)
  if (merged.exitCode > 1 || tree === undefined) return yield* exited("merge-tree", merged.stderr)
  // A file that is in a folder's way is moved aside, to a name that ends with its side's commit.
  return { tree, conflicts: [...new Set(conflicts.map((path) => path.replace(/~[0-9a-f]{40}$/, "")))] }
})
