import { Context, type Effect, Schema, type Scope } from "effect"
import type { Change, Diff, Interdiff, Revision, TreeEdit } from "../domain/item/diff.ts"
import type { History } from "../domain/prompt/surroundings.ts"
import { describeMoved } from "./branches.ts"
import type { Author } from "./forge.ts"
import type { SandboxHandle } from "./sandbox.ts"

export class WorkspaceError extends Schema.TaggedError<WorkspaceError>()("WorkspaceError", {
  reason: Schema.optionalWith(Schema.Literal("git", "disk", "timeout", "forbidden", "not-found", "invalid"), {
    default: () => "git",
  }),
  message: Schema.String,
  cause: Schema.optional(Schema.Defect),
}) {}

/** An earlier head can no longer be fetched. */
export class HeadGone extends Schema.TaggedError<HeadGone>()("HeadGone", { message: Schema.String }) {}

/** The agent's work does not merge with the head, or cannot be pushed as it is. The message tells it what to do. */
export class Conflict extends Schema.TaggedError<Conflict>()("Conflict", { message: Schema.String }) {}

export class PushRefused extends Schema.TaggedError<PushRefused>()("PushRefused", {
  /** `unsigned`: the branch takes only signed commits. */
  reason: Schema.optionalWith(Schema.Literal("refused", "unsigned"), { default: () => "refused" }),
  message: Schema.String,
}) {}

export interface PushTarget {
  readonly branch: string
  readonly message: string
  /** The branch need not exist yet. */
  readonly isNew?: boolean
  /** The publisher, unless given. */
  readonly as?: Author
}

export interface BaseBranch {
  readonly name: string
  readonly tip: string
}

/** The name, in a writing agent's checkout, of the base branch's tip. */
export const baseRef = (name: string): string => `origin/${name}`

/** The ref, in a writing agent's checkout, of the newest head that it has been told of. */
export const upstreamRef = "refs/flightsteer/upstream"

export const noSharedHistory = (head: string, base: string): WorkspaceError =>
  new WorkspaceError({
    reason: "invalid",
    message: `${head} shares no history with ${base}, so it has no diff. Rebase it onto ${base}.`,
  })

export const headGone = (head: string): HeadGone =>
  new HeadGone({ message: `The earlier head ${head} can no longer be fetched.` })

export const branchMoved = (branch: string): PushRefused => new PushRefused({ message: describeMoved(branch) })

/** Some paths, for a message to the agent. */
export const named = (paths: ReadonlyArray<string>): string =>
  paths
    .slice(0, 10)
    .map((path) => JSON.stringify(path))
    .join(", ") + (paths.length > 10 ? ` and ${paths.length - 10} more` : "")

export const conflictIn = (paths: ReadonlyArray<string>): string =>
  `Your work conflicts with the pull request's newest commits in ${named(paths)}. ` +
  `Commit your work, run \`git merge ${upstreamRef}\`, resolve each conflict and commit the result.`

export const markersIn = (paths: ReadonlyArray<string>): string =>
  `Conflict markers are left in ${named(paths)}. Resolve each conflict and remove them.`

export const secretIn = (paths: ReadonlyArray<string>): string =>
  `The changes to ${named(paths)} hold a secret of this job. Remove it.`

/** Gives the secrets that a text holds, as they are spelt there. */
export type FindSecrets = (text: string) => ReadonlyArray<string>

export interface Guidance {
  readonly path: string
  readonly text: string
}

type Step<A, E = never> = Effect.Effect<A, E | WorkspaceError>

/** The runner's own repository, and the two folders that it fills for the agent. */
export interface Checkout {
  readonly folders: { readonly checkout: string; readonly inputs: string }
  /** Fetches the head back to its merge base with the base branch, and compares them. */
  readonly diff: (pull: { readonly number: number; readonly head: string; readonly base: string }) => Step<Diff>
  readonly interdiff: (from: Revision, to: Revision) => Step<Interdiff, HeadGone>
  /** Fetches the default branch, which is what an issue is read against, and gives its tip. */
  readonly defaultTip: Step<string>
  /** What a fetched commit tells agents about its root and the changed paths. It comes from that commit alone. */
  readonly guidance: (commit: string, changed?: ReadonlyArray<string>) => Step<ReadonlyArray<Guidance>>
  /** Every path in a fetched commit. */
  readonly files: (commit: string) => Step<ReadonlyArray<string>>
  /** A file in a fetched commit. Of a file over 1 MiB, some of its first lines. */
  readonly text: (commit: string, path: string) => Step<string>
  /** Puts the checkout at a fetched commit, with `base` there to be merged. Only before an agent has been able to write. */
  readonly checkOut: (commit: string, base?: BaseBranch) => Step<void>
  /** How much history the checkout has. */
  readonly history?: Step<History>
  /** Writes a file into `inputs`. */
  readonly stage: (name: string, text: string) => Step<void>
  /** Gives a writing agent a fetched head as `upstreamRef`, and leaves its tree alone. */
  readonly offer: (box: SandboxHandle, head: string) => Step<void>
  /** Takes a writing agent's work, committed or not but never ignored files, onto `head`, as git would commit it. */
  readonly collect: (box: SandboxHandle, head: string, find: FindSecrets) => Step<Change, Conflict>
  /** The work in whatever state it is, on the newest head that the agent has merged. To keep, and never to push. */
  readonly draft: (box: SandboxHandle, find: FindSecrets) => Step<Change, Conflict>
  /** Commits and pushes, never with force, and gives the commit. Safe to retry: it looks before it pushes again. */
  readonly push: (change: Change, to: PushTarget) => Step<string, PushRefused>
  /** A collected change, in the form that the forge needs to make the commit itself. */
  readonly unpack: (change: Change) => Step<ReadonlyArray<TreeEdit>>
}

export class Workspace extends Context.Tag("flightsteer/Workspace")<
  Workspace,
  {
    /** `omit` holds patterns as in `.gitignore`. The folders are removed with the scope. */
    readonly open: (options: {
      readonly omit: ReadonlyArray<string>
    }) => Effect.Effect<Checkout, WorkspaceError, Scope.Scope>
  }
>() {}
