import { Array as Arr, Effect, Schema } from "effect"
import { settingsFolder } from "../../domain/github/workflow.ts"
import type { Environment } from "../../layers/node/environment.ts"
import { outputOf } from "./output-of.ts"

export class BranchError extends Schema.TaggedError<BranchError>()("BranchError", { message: Schema.String }) {}

const gitWith =
  (env: Environment) =>
  (...words: ReadonlyArray<string>) =>
    outputOf(["git", ...words], env)

const need = (message: string) => (value: string | undefined) =>
  value === undefined ? new BranchError({ message }) : Effect.succeed(value)

/** The repository that we stand in. `into` is `base`, or else the default branch, if there is one. */
export const readClone = Effect.fn("readClone")(function* (base: string | undefined, env: Environment) {
  const git = gitWith(env)
  const commit = (ref: string) => git("rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`)

  const root = yield* Effect.flatMap(
    git("rev-parse", "--show-toplevel"),
    need("--local needs a git repository. Run it inside one."),
  )
  const tip = commit("HEAD")
  const head = yield* Effect.flatMap(tip, need("This repository has no commit yet."))
  const candidates = base === undefined ? ["origin/HEAD", "origin/main", "origin/master", "main", "master"] : [base]
  const [into] = yield* Effect.filter(candidates, (ref) => Effect.map(commit(ref), Boolean))
  const changedSettings =
    into && (yield* git("diff", "--name-only", `${into}...${head}`, "--", `:(top,icase)${settingsFolder}`))
  return {
    ...{ root, tip, head, base, into },
    branch: (yield* git("branch", "--show-current")) ?? "HEAD",
    isDirty: (yield* git("status", "--porcelain", "--untracked-files=no")) !== undefined,
    changesSettings: changedSettings !== undefined,
  }
})

export type Clone = Effect.Effect.Success<ReturnType<typeof readClone>>

/**
 * The branches in what git writes to a pre-push hook's stdin: lines of local ref, local commit, remote ref and remote
 * commit. It leaves out tags and deletions. If there is no such line, it gives the branch that we stand on.
 */
export const pushedBranches = (clone: Clone, lines: Iterable<string>): ReadonlyArray<Clone> => {
  const refs = [...lines]
    .map((line) => /^.+ ([\da-f]{40,}) (refs\/\S+) [\da-f]{40,}$/.exec(line))
    .filter((found) => found !== null)
  if (refs.length === 0) return [clone]
  const branches = refs.flatMap(([, head = "", ref = ""]) =>
    ref.startsWith("refs/heads/") && /[^0]/.test(head)
      ? [{ ...clone, head, branch: ref.slice("refs/heads/".length), tip: Effect.succeed(head) }]
      : [],
  )
  return Arr.dedupeWith(branches, (one, other) => one.head === other.head)
}

/** Whether the base has all of this branch's commits. */
export const addsNothing = ({ head, into }: Clone, env: Environment): Effect.Effect<boolean> =>
  into === undefined
    ? Effect.succeed(false)
    : Effect.map(
        gitWith(env)("rev-list", "--count", "--end-of-options", `${into}..${head}`, "--"),
        (count) => count === "0",
      )

/** The branch that we stand on, described as a pull request. */
export const asPullRequest = Effect.fnUntraced(function* (
  { head, branch, base, into: found }: Clone,
  env: Environment,
) {
  const into = yield* need(`There is no ${base ?? "default branch"} to compare with. Name a branch with --base.`)(found)
  const log = yield* Effect.flatMap(
    gitWith(env)("log", "--reverse", "--max-count=100", "--format=- %s", "--end-of-options", `${into}..${head}`, "--"),
    need(`This branch has no commit that ${into} lacks. Commit your work, or name another --base.`),
  )
  return { title: branch, body: `Commits:\n${log}`, pull: { head, branch, base: into, fork: false, commits: [] } }
})
