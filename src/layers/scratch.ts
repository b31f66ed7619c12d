import { mkdtemp, realpath } from "node:fs/promises"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { Effect, type Scope } from "effect"
import { ProcessError, run } from "./process.ts"

/** Tools leave folders that their own user may not write, as Go does in its module cache. */
const removal = 'rm -rf "$0" || { chmod -R u+rwX "$0"; rm -rf "$0"; }'

/** A temporary folder that only this user can enter. It is removed with the scope. */
export const scratchFolder = (name: string): Effect.Effect<string, ProcessError, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.tryPromise({
      try: async () => realpath(await mkdtemp(join(tmpdir(), `flightsteer-${name}-`))),
      catch: (cause) => new ProcessError({ message: `Could not make a temporary folder: ${String(cause)}` }),
    }),
    (folder) =>
      run({ argv: ["/bin/sh", "-c", removal, folder], env: {} }).pipe(
        Effect.interruptible,
        Effect.timeout("2 seconds"),
        Effect.ignoreLogged,
      ),
  )
