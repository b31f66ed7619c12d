import { readdirSync, readFileSync, statSync } from "node:fs"
import { dirname, join } from "node:path"
import { Effect, Either } from "effect"
import type { Stage } from "../../domain/harness.ts"
import { type Folder, resolveSettings, type Settings } from "../../domain/settings.ts"
import { fault, limits, type SettingsError } from "../../domain/settings-file.ts"
import { settingsFolder } from "../../domain/workflow.ts"
import { findShipped } from "./shipped.ts"

type Loading<A> = Effect.Effect<A, SettingsError>

const attempt = <A>(path: string, read: () => A) =>
  Either.try({ try: read, catch: (error) => fault(path, `cannot be read. ${String(error)}`) })

const readText = (file: string, path: string) =>
  Either.gen(function* () {
    const stats = yield* attempt(path, () => statSync(file))
    if (!stats.isFile()) return yield* Either.left(fault(path, "is not a file."))
    if (stats.size > limits.fileBytes) return yield* Either.left(fault(path, "is larger than 1 MiB. Shorten it."))
    const bytes = yield* attempt(path, () => readFileSync(file))
    return yield* Either.try({
      try: () => new TextDecoder("utf-8", { fatal: true }).decode(bytes),
      catch: () => fault(path, "is not UTF-8. Save it in that encoding."),
    })
  })

/** Reads synchronously: the files are few and small, and virtual time must never wait for a disk. */
const diskFolder = (folder: string, path: string) =>
  attempt(
    path,
    (): Folder => ({
      path,
      names: statSync(folder, { throwIfNoEntry: false }) ? readdirSync(folder) : [],
      has: (name) =>
        Either.getOrElse(
          Either.try(() => statSync(join(folder, name)).isFile()),
          () => false,
        ),
      read: (name) => readText(join(folder, name), `${path}/${name}`),
    }),
  )

const overBuiltIn = (own: Folder) =>
  Either.fromNullable(findShipped("stages/review.yaml"), () =>
    fault("stages", "the built-in stages are missing. Install Flightsteer again, and run `flightsteer init`."),
  ).pipe(
    Either.flatMap((file) => diskFolder(dirname(file), "stages")),
    Either.flatMap((builtIn) => resolveSettings(builtIn, own)),
  )

const withChecks = Effect.fn("withChecks")(function* (settings: Settings<Stage>) {
  const { withCheck, withLazyCheck } = yield* Effect.promise(() => import("../../domain/result-check.ts"))
  const stages = yield* Effect.forEach(settings.stages, (stage) =>
    stage.ownSchema ? withCheck(stage, stage.ownSchema) : Effect.succeed(withLazyCheck(stage)),
  )
  return { ...settings, stages }
})

/** All that Route needs of a repository's settings. It does not load the validator. */
export const loadRouting = (directory: string): Loading<Settings<Stage>> =>
  Effect.suspend(() => Either.flatMap(diskFolder(join(directory, settingsFolder), settingsFolder), overBuiltIn))

/** The built-in stages under the `.flightsteer/` of `directory`, if it has one. */
export const loadSettings = (directory: string): Loading<Settings> => Effect.flatMap(loadRouting(directory), withChecks)

/** The same from text in memory, by paths inside `.flightsteer/`, such as `{ "config.yaml": "…" }`. */
export const settingsFromText = (files: Readonly<Record<string, string>>): Loading<Settings> =>
  Effect.suspend(() =>
    overBuiltIn({
      path: settingsFolder,
      names: Object.keys(files).filter((name) => !name.includes("/")),
      has: (name) => Object.hasOwn(files, name),
      read: (name) => Either.right(files[name] ?? ""),
    }),
  ).pipe(Effect.flatMap(withChecks))
