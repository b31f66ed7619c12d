/** A pull request's diff at one head: enough to compute it again. */
export interface Revision {
  readonly head: string
  readonly mergeBase: string
}

export interface ChangedFile {
  readonly path: string
  /** The earlier path of a file that was renamed. */
  readonly from?: string
  readonly status: "added" | "modified" | "deleted" | "renamed"
  readonly additions: number
  readonly deletions: number
}

export interface DiffFile extends ChangedFile {
  /** The lines of the new file that the diff shows, as inclusive ranges. Only these can take an inline comment. */
  readonly lines: ReadonlyArray<readonly [first: number, last: number]>
}

export interface Diff extends Revision {
  /** The tip of the base branch. */
  readonly baseTip: string
  /** Equal for two revisions that make the same change. White space, modes, binaries and omitted files all count. */
  readonly fingerprint: string
  /** Every changed file, the omitted ones too. */
  readonly files: ReadonlyArray<DiffFile>
  /** The paths whose content `patch` leaves out: lockfiles, generated files, binaries, and what is past its limit. */
  readonly omitted: ReadonlyArray<string>
  readonly patch: string
}

/** What the author changed between two revisions, without what came from the base branch. */
export interface Interdiff {
  readonly files: ReadonlyArray<ChangedFile>
  readonly omitted: ReadonlyArray<string>
  readonly patch: string
}

/** Every path that a diff touches, both names of a renamed file included. */
export const pathsOf = ({ files }: Diff | Interdiff): ReadonlyArray<string> =>
  files.flatMap(({ from, path }) => (from === undefined ? [path] : [from, path]))

/** What a writing agent changed, as a tree in the runner's repository on top of `parent`. */
export interface Change {
  readonly parent: string
  /** The base branch's tip, if the agent merged it. It becomes the commit's second parent. */
  readonly merges?: string | undefined
  readonly tree: string
  /** Every path that the agent touched, both sides of a rename included, and none that a merge only brought in. */
  readonly paths: ReadonlyArray<string>
  /** For `git apply`. It holds no secret that `parent` lacks. */
  readonly patch: Uint8Array
}

export const hasWork = (change: Change | undefined): change is Change =>
  change !== undefined && (change.paths.length > 0 || change.merges !== undefined)

export const parentsOf = ({ parent, merges }: Change): ReadonlyArray<string> =>
  merges === undefined ? [parent] : [parent, merges]

/** A path at which a change's tree differs from its first parent's. */
export interface TreeEdit {
  readonly path: string
  readonly mode: string
  /** The id of its blob, or of a submodule's commit. Absent if it is deleted. */
  readonly id: string | undefined
  /** Absent if a parent already has this blob. */
  readonly content: Uint8Array | undefined
}

/** The text of each line of a new file that the patch shows, by its number. */
export const shownText = ({ patch }: Pick<Diff, "patch">, path: string): ReadonlyMap<number, string> => {
  // Git ends a name that holds a space with a tab.
  const start = patch.indexOf(`\n+++ b/${path}${path.includes(" ") ? "\t" : ""}\n@@ `)
  const [section = ""] = start < 0 ? [] : patch.slice(start + 1).split("\ndiff --git ", 1)
  const lines = section
    .split("\n@@ ")
    .slice(1)
    .flatMap((hunk) => {
      const [header = "", ...rows] = hunk.split("\n")
      const first = Number(/\+(\d+)/.exec(header)?.[1])
      return rows
        .filter((row) => /^[ +]/.test(row))
        .map((row, index) => [first + index, row.slice(1).replace(/\r$/, "")] as const)
    })
  return new Map(lines)
}
