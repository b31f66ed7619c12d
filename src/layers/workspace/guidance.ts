import { Array, Effect, Stream } from "effect"
import { guidanceFiles } from "../../services/workspace.ts"
import type { Git } from "./git.ts"

const limitKiB = 64
const limit = limitKiB * 1024

const read = Effect.fnUntraced(function* (git: Git, blob: string) {
  const start = yield* Stream.runFoldWhile(
    git.stream(["cat-file", "blob", blob]),
    Buffer.alloc(0),
    (bytes) => bytes.length <= limit,
    (bytes, chunk) => Buffer.concat([bytes, chunk]),
  )
  const text = new TextDecoder().decode(start.subarray(0, limit))
  return start.length > limit ? `${text}\n\n[The rest of this file is past ${limitKiB} KiB, and is left out.]\n` : text
})

/** git follows links here only within the commit's own tree. Two names for one text give it once. */
export const guidanceOf = Effect.fn("Workspace.guidance")(function* (git: Git, commit: string) {
  const found = yield* Effect.forEach(guidanceFiles, (path) =>
    git
      .text(["cat-file", "--batch-check=%(objecttype) %(objectname)", "--follow-symlinks"], {
        stdin: `${commit}:${path}\n`,
      })
      .pipe(Effect.map((answer) => (answer.startsWith("blob ") ? [{ path, blob: answer.slice(5) }] : []))),
  )
  const distinct = Array.dedupeWith(found.flat(), (one, other) => one.blob === other.blob)
  return yield* Effect.forEach(distinct, ({ path, blob }) => Effect.map(read(git, blob), (text) => ({ path, text })))
})
