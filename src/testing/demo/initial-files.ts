import { Effect, Record } from "effect"
import { manifestPath } from "../../domain/installation.ts"
import type { Environment } from "../../layers/environment.ts"
import { projectLayer } from "../../layers/local/project.ts"
import { run } from "../../layers/process.ts"
import { init } from "../../programs/init.ts"
import { Project } from "../../services/project.ts"

/** What `flightsteer init` writes into an empty repository. */
export const initialFiles = Effect.fnUntraced(function* (directory: string, env: Environment) {
  yield* run({ argv: ["git", "init", "--template=", directory], env })
  return yield* Effect.gen(function* () {
    const { files } = yield* init({ workflow: {}, force: false })
    const paths = [...files.map(({ path }) => path), manifestPath]
    const { read } = yield* Project
    const texts = yield* Effect.all(Object.fromEntries(paths.map((path) => [path, read(path)])))
    return Record.map(texts, (text) => text ?? "")
  }).pipe(Effect.provide(projectLayer({ directory, env })))
})
