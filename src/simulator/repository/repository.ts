export type Files = Readonly<Record<string, string>>

/** A file's content, or nothing where there is no such file. */
export type Content = string | undefined

export interface NewCommit {
  /** The branch, or any full ref such as `refs/pull/1/head`, that moves to the commit. */
  readonly ref: string
  /** The first parent, then a merged one. Unless given, the ref's tip, or the default branch's for a new ref. */
  readonly parents?: ReadonlyArray<string>
  /** Changes over the first parent's files. `null` deletes. */
  readonly files: Readonly<Record<string, string | null>>
  readonly message: string
}

/**
 * The git data behind the simulated GitHub: in memory for virtual time, or a bare repository for real processes. A ref
 * or a sha may name a commit anywhere. A name that stands for nothing is a mistake in the test, and throws.
 */
export interface Repository {
  readonly defaultBranch: string
  /** Runs git in a real repository, and gives what it printed. */
  readonly git?: (args: ReadonlyArray<string>, input?: string | Uint8Array) => string
  readonly tip: (ref: string) => string | undefined
  readonly setRef: (ref: string, sha: string) => void
  readonly deleteRef: (ref: string) => void
  readonly commit: (commit: NewCommit) => string
  /** Moves the default branch on by an unrelated commit, then replays `ref` on top as one commit with the same diff. */
  readonly rebase: (ref: string) => string
  readonly files: (sha: string) => Files
  readonly file: (sha: string, path: string) => Content
  /** The newest common ancestor, or nothing if the histories are unrelated. */
  readonly mergeBase: (one: string, other: string) => string | undefined
  /** The commits that `head` has and `base` lacks, oldest first. */
  readonly log: (base: string, head: string) => ReadonlyArray<{ readonly sha: string; readonly message: string }>
  /**
   * Whether the diff of `head` against its merge base with `base` shows this line of the new file, and in the same
   * hunk as the earlier line `from`.
   */
  readonly showsLine: (base: string, head: string, path: string, line: number, from?: number) => boolean
}

export const fullRef = (ref: string): string => (ref.startsWith("refs/") ? ref : `refs/heads/${ref}`)
