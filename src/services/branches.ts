import type { Effect } from "effect"
import type { Change, TreeEdit } from "../domain/item/diff.ts"
import type { Branch } from "../domain/item/own-branch.ts"
import type { TextHistory } from "../domain/item/text-history.ts"
import type { Author, ForgeError } from "./forge.ts"
import type { PushTarget } from "./workspace.ts"

export interface NewPull {
  readonly branch: string
  readonly base: string
  readonly title: string
  readonly body: string
}

/** Why a commit cannot be put on a branch, whether git pushes it or the forge makes it. */
export const describeMoved = (branch: string): string => `The branch ${branch} has moved or is gone.`

type Call<A> = Effect.Effect<A, ForgeError>

/** The part of the forge that only a stage which commits needs. */
export interface Branches {
  readonly defaultBranch: Call<string>
  readonly branch: (name: string) => Call<Branch>
  readonly textHistory: (issue: number) => Call<TextHistory>
  /** Opens a draft and gives its number, or that of the branch's pull request if one is open already. */
  readonly openPull: (pull: NewPull, as: Author) => Call<number>
  /** Whether a rule that we can read asks for signed commits on this branch. */
  readonly requiresSignatures: (branch: string) => Call<boolean>
  /** Has the forge make the commit, which it signs, and moves the branch to it, never with force. */
  readonly signedCommit: (change: Change, edits: ReadonlyArray<TreeEdit>, to: PushTarget) => Call<string>
  /** Starts another run of the workflow that `run` belongs to, for a pull request's newest head. */
  readonly startRun: (run: number, pull: number, isNew: boolean) => Call<void>
}
