import { Either, Predicate } from "effect"
import { cancelCommand, dismissCommand } from "../item/command.ts"
import { itemNouns } from "../item/item.ts"
import { hasRole } from "../item/role.ts"
import type { Harness } from "./harness.ts"
import { overlay, withDefaults } from "./harness-defaults.ts"
import { ConfigFile, HarnessFile, stageName } from "./harness-file.ts"
import { serverFault } from "./model-server.ts"
import { capabilitiesOf } from "./publication-kinds.ts"
import { decodeYaml, fault, limits, parseJson, type SettingsError, type SettingsFile } from "./settings-file.ts"

export interface Settings {
  readonly killSwitch: boolean
  /** Logins as REST spells them, in lower case. */
  readonly bots: ReadonlyArray<string>
  readonly skipLabel: string
  readonly watchLabel: string
  /** 0 means that a stranger's item starts nothing. */
  readonly strangersPerDay: number
  /** The stages that are switched on. */
  readonly stages: ReadonlyArray<Harness>
  /** The names of the others. */
  readonly switchedOff: ReadonlyArray<string>
  /** The names of the stages that ship with Flightsteer. */
  readonly builtIn: ReadonlyArray<string>
}

export const defaultWatchLabel = "flightsteer-watch"

type Checked<A> = Either.Either<A, SettingsError>

/** The built-in stages' folder, or a repository's `.flightsteer/`. */
export interface Folder {
  /** As messages name it. */
  readonly path: string
  /** The names at its top. */
  readonly names: ReadonlyArray<string>
  readonly has: (name: string) => boolean
  readonly read: (name: string) => Checked<string>
}

const open = (folder: Folder, name: string): Checked<SettingsFile> =>
  Either.map(folder.read(name), (text) => ({ path: `${folder.path}/${name}`, text: text.replace(/\r\n?/g, "\n") }))

/** The YAML files at a folder's top, by the stage that each is named for. Hidden files are an editor's. */
const yamlFiles = (folder: Folder): Checked<ReadonlyMap<string, string>> => {
  const found = new Map<string, string>()
  for (const name of folder.names.toSorted()) {
    const stage = /^([^.].*)\.ya?ml$/.exec(name.toLowerCase())?.[1]
    if (stage === undefined) continue
    const refuse = (problem: string) => Either.left(fault(`${folder.path}/${name}`, problem))
    if (!stageName.test(stage))
      return refuse("is not a stage's name. Use a letter, then up to 39 letters, digits, - and _.")
    if (found.has(stage)) return refuse(`and ${found.get(stage)} both define ${stage}. Keep one of them.`)
    if (found.size > limits.stages) return refuse(`is past the limit of ${limits.stages} stages. Remove some.`)
    found.set(stage, name)
  }
  return Either.right(found)
}

/** A folder's file for one name, decoded. A file that is not there sets nothing. */
const layer = <A>(folder: Folder, name: string | undefined, decode: (file: SettingsFile) => Checked<A>) =>
  name === undefined ? Either.right(undefined) : Either.flatMap(open(folder, name), decode)

const contradiction = (stage: Harness): string | undefined => {
  const stray = stage.events.find((event) => !stage.items.includes(event.startsWith("issues.") ? "issue" : "pull"))
  if (stage.prompt === "") return "has no prompt. Name a file that holds one under agent, or write it under prompt."
  if (stage.command === cancelCommand) return `command ${cancelCommand} stops stages. Choose another.`
  if (stage.sandbox.kind === "container" && stage.sandbox.image === undefined)
    return "sandbox: container needs an image. Name one."
  if (stage.agent.runtime === "acp" && stage.agent.binary === undefined)
    return "runtime: acp needs a binary. Name the agent's program."
  if (stage.agent.runtime !== "acp" && stage.agent.args !== undefined)
    return `args is only for runtime: acp. Remove it, as ${stage.agent.runtime} would not get them.`
  if (stage.items.length === 0) return "items is empty. List pull, issue or both."
  const { items, role } = capabilitiesOf(stage)
  const unfit = stage.items.find((kind) => !items.includes(kind))
  if (unfit)
    return `items lists ${unfit}, but publish: ${stage.publish} needs ${items.map((kind) => itemNouns[kind]).join(" or ")}. Remove ${unfit}.`
  if (stray) return `events lists ${stray}, but items leaves that kind out. Change one of them.`
  if (!hasRole(stage.role, role)) return `role must be ${role} or higher for a stage that commits.`
  return undefined
}

/** Two stages may share an alias if one is for pull requests and the other for issues. */
const takenAlias = (stages: ReadonlyArray<Harness>, stage: Harness): string | undefined =>
  stage.aliases.find(
    (alias) =>
      [cancelCommand, dismissCommand, ...stages.map(({ command }) => command)].includes(alias) ||
      stages.some(
        (other) =>
          other !== stage && other.aliases.includes(alias) && other.items.some((kind) => stage.items.includes(kind)),
      ),
  )

/** Built in since 0.2.0, when a repository may have had a stage of that name, or with that command, already. */
const laterStages = ["ask", "code"]

const isReplaced = (name: string, ownFiles: ReadonlyMap<string, Checked<HarnessFile>>): boolean => {
  const files = new Map([...ownFiles].map(([stage, file]) => [stage, Either.getOrElse(file, (): HarnessFile => ({}))]))
  const { agent, prompt, publish, items, events, role } = files.get(name) ?? {}
  // A prompt alone adds to the built-in one. With one that also says where or for whom it runs, the stage is whole.
  const isScoped = prompt !== undefined && ((items ?? events) !== undefined || role === "triage")
  const isWhole = isScoped || (agent ?? publish) !== undefined
  const isTaken = [...files].some(([other, { command }]) => other !== name && command?.toLowerCase() === `/fs-${name}`)
  return laterStages.includes(name) && (files.has(name) ? isWhole : isTaken)
}

const resolveStage = (name: string, layers: Layers, builtIn: Folder, own: Folder): Checked<Harness> =>
  Either.gen(function* () {
    const { base, common, mine, path } = layers
    const file = [common, mine].reduce(overlay, base)
    const named = [
      ["agent", mine.agent],
      ["pre_script", mine.pre_script],
      ["post_script", mine.post_script],
      ["validation_loop.script", mine.validation_loop?.script],
      ["validation_loop.schema", mine.validation_loop?.schema],
      ...(file.skills ?? []).map((folder) => ["skills", `${folder.replace(/\/$/, "")}/SKILL.md`]),
    ]
    for (const [key, target] of named)
      if (target !== undefined && !own.has(target))
        return yield* Either.left(
          fault(
            path,
            `${key} names ${own.path}/${target}, which is not a file.${key === "agent" && !target.includes(".") ? " To choose the CLI, write runtime." : ""}`,
          ),
        )
    const word = mine.prompt?.trim() ?? ""
    if (/^\S+$/.test(word) && (/\.(md|txt)$/i.test(word) || own.has(word)))
      return yield* Either.left(fault(path, `prompt holds the text itself. To use the file, write agent: ${word}`))
    if (base.publish !== undefined && file.publish !== base.publish)
      return yield* Either.left(fault(path, "publish is fixed for a built-in stage. Give yours another name."))

    const definition = yield* layer(mine.agent ? own : builtIn, file.agent, ({ text }) => Either.right(text))
    const schemaFile = yield* open(
      mine.validation_loop?.schema ? own : builtIn,
      file.validation_loop?.schema ?? capabilitiesOf(file).schema,
    )
    const schema = yield* parseJson(schemaFile)
    if (!Predicate.isRecord(schema)) return yield* Either.left(fault(schemaFile.path, "must hold a JSON object."))

    const prompt = [definition, file.prompt].flatMap((part) => part?.trim() || []).join("\n\n")
    const stage = withDefaults(name, file, {
      prompt,
      schema,
      ownSchema: mine.validation_loop?.schema && schemaFile.path,
    })
    const problem = contradiction(stage)
    return problem === undefined ? stage : yield* Either.left(fault(path, problem))
  })

/** What describes one stage, from the weakest to the strongest, and the path of the last. */
interface Layers {
  readonly base: HarnessFile
  readonly common: HarnessFile
  readonly mine: HarnessFile
  readonly path: string
}

/** Resolves every stage: the defaults, then the built-in harness, then `config.yaml`, then the repository's harness. */
export const resolveSettings = (builtIn: Folder, own: Folder): Checked<Settings> =>
  Either.gen(function* () {
    const [allShipped, written] = yield* Either.all([yamlFiles(builtIn), yamlFiles(own)])
    const config: ConfigFile = (yield* layer(own, written.get("config"), (file) => decodeYaml(ConfigFile, file))) ?? {}
    const harness = (folder: Folder, name: string | undefined) =>
      Either.map(
        layer(folder, name, (file) => decodeYaml(HarnessFile, file)),
        (file): HarnessFile => file ?? {},
      )

    // A fault in one of these files is reported below, if its stage is switched on.
    const ownFiles = new Map(
      [...written].filter(([name]) => name !== "config").map(([name, file]) => [name, harness(own, file)]),
    )
    const shipped = new Map([...allShipped].filter(([name]) => !isReplaced(name, ownFiles)))
    const names = [...new Set([...shipped.keys(), ...ownFiles.keys()])]
    const enabled = config.stages?.map((name) => name.toLowerCase()) ?? names
    const unknown = enabled.find((name) => !names.includes(name))
    if (unknown !== undefined) {
      const problem = `stages lists ${unknown}, which has no harness. The stages are ${names.join(", ")}.`
      return yield* Either.left(fault(`${own.path}/${written.get("config")}`, problem))
    }

    const stages: Array<Harness> = []
    for (const name of names.filter((name) => enabled.includes(name))) {
      const path = `${own.path}/${written.get(name) ?? `${name}.yaml`}`
      const base = yield* harness(builtIn, shipped.get(name))
      const mine = yield* ownFiles.get(name) ?? Either.right({})
      const stage = yield* resolveStage(name, { base, common: config, mine, path }, builtIn, own)
      const rival = stages.find((other) => other.command === stage.command)
      if (rival)
        return yield* Either.left(fault(path, `command ${stage.command} is also ${rival.stage}'s. Change one.`))
      const problem = serverFault(stage, stages)
      if (problem !== undefined) return yield* Either.left(fault(path, problem))
      stages.push(stage)
    }

    for (const stage of stages) {
      const taken = takenAlias(stages, stage)
      if (taken !== undefined)
        return yield* Either.left(
          fault(
            `${own.path}/${written.get(stage.stage)}`,
            `alias ${taken} already requests something else. Choose another.`,
          ),
        )
    }

    return {
      killSwitch: config.kill_switch ?? false,
      bots: (config.bots ?? []).map((bot) => `${bot.toLowerCase().replace(/^@|\[bot\]$/g, "")}[bot]`),
      skipLabel: config.skip_label ?? "flightsteer-skip",
      watchLabel: config.watch_label ?? defaultWatchLabel,
      strangersPerDay: config.strangers_per_day ?? 0,
      stages,
      builtIn: [...shipped.keys()],
      switchedOff: names.filter((name) => !enabled.includes(name)),
    }
  })

export const stageNamed = (settings: Settings, name: string): Checked<Harness> =>
  Either.fromNullable(
    settings.stages.find(({ stage }) => stage === name.toLowerCase()),
    () =>
      fault(name, `no such stage is switched on. The stages are ${settings.stages.map((s) => s.stage).join(", ")}.`),
  )
