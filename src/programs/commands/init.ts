import { Effect, Record } from "effect"
import { actionFolder, renderWorkflow, settingsFolder, workflowPath } from "../../domain/github/workflow.ts"
import {
  actionFiles,
  type ConfigChoices,
  configWith,
  editable,
  fileDigest,
  inActionFolder,
  type Manifest,
  manifestPath,
  parseManifest,
  versionFile,
  versionOf,
  withSchemasOf,
} from "../../domain/setup/installation.ts"
import { counterpart, later, type Pin, pinsIn, repin } from "../../domain/setup/pins.ts"
import {
  addressFile,
  recordIn,
  releaseIn,
  unpinnedDigest,
  withRecord,
  withRelease,
} from "../../domain/setup/released-action.ts"
import { checkDelivery, checkEviction, checkWorkflow } from "../../domain/setup/workflow-check.ts"
import { aliasesOf } from "../../domain/stage/harness.ts"
import { Project, ProjectError } from "../../services/project.ts"

export interface InitOptions extends ConfigChoices {
  /** What is left out here stays as the last `init` had it, unless the workflow has been deleted. */
  readonly workflow: Manifest["workflow"]
  /** The repository may be on an Enterprise Server, which is not known to accept `queue: max`. */
  readonly enterpriseServer?: boolean | undefined
  /** A released action's `OWNER/REPO@SHA`, or `copy` for the one that ships with this program. */
  readonly action?: string | undefined
  /** Replace files that a person has edited. */
  readonly force: boolean
}

export interface FileOutcome {
  readonly path: string
  /** `kept` is a file that a person has edited, and that `init` would have written otherwise. */
  readonly outcome: "created" | "updated" | "unchanged" | "kept" | "removed"
}

/** The settings that `init` would leave, and the text of their `config.yaml`. It writes nothing. */
export const proposeSettings = Effect.fn("proposeSettings")(function* (choices: ConfigChoices) {
  const project = yield* Project
  const name = (yield* project.list(settingsFolder)).find((name) => /^config\.ya?ml$/i.test(name)) ?? "config.yaml"
  const path = `${settingsFolder}/${name}`
  const text = configWith(yield* project.read(path), choices)
  return { path, text, settings: yield* project.settings({ [name]: text }) }
})

/** A workflow is unedited if only its pins have moved. 0.1.0 recorded a digest with the pins in it. */
const workflowDigests = (text: string) => {
  const ours = pinsIn(renderWorkflow())
  return [unpinnedDigest(text), fileDigest(text), fileDigest(repin(text, (pin) => counterpart(ours, pin)))]
}

/** What is in the repository before `init` writes. */
const readInstallation = Effect.gen(function* () {
  const project = yield* Project
  const text = yield* project.read(workflowPath)
  const copy = parseManifest(yield* project.read(manifestPath))
  const record = text === undefined ? undefined : recordIn(text)
  const digests = { ...copy.digests, ...record?.digests }
  const release = releaseIn(text ?? "")
  const copied = Object.keys(copy.digests).filter(inActionFolder)
  return {
    exists: text !== undefined,
    release,
    version: copied.length > 0 ? versionOf(yield* project.read(`${actionFolder}/${versionFile}`)) : release?.version,
    pins: pinsIn(text ?? ""),
    choices: text === undefined ? {} : (record ?? copy).workflow,
    copied,
    isEdited: (path: string, found: string) =>
      editable(path) &&
      !(path === workflowPath ? workflowDigests(found) : [fileDigest(found)]).includes(digests[path] ?? ""),
  }
})
type Installation = Effect.Effect.Success<typeof readInstallation>

/** Unless asked, a set-up stays with its copy, or moves only to a later release from the same repository. */
const chooseRelease = ({ action, enterpriseServer }: InitOptions, { exists, release }: Installation, own?: Pin) => {
  if (action === "copy") return undefined
  if (action !== undefined) return [own, release].find((pin) => pin?.address === action) ?? { address: action }
  // An Enterprise Server may not reach the actions on github.com.
  if (!exists) return enterpriseServer ? undefined : own
  return own && release && counterpart([own], release) ? later(own, release) : release
}

/** Between the copy and a release, an edited workflow would name the wrong action and an edited prompt would be lost. */
const refuseToLoseEdits = Effect.fnUntraced(function* (installation: Installation) {
  for (const path of [workflowPath, ...installation.copied]) {
    const found = yield* (yield* Project).read(path)
    if (found !== undefined && installation.isEdited(path, found))
      return yield* new ProjectError({
        message: `You have edited ${path}, and another --action would lose that. Keep a copy of your edits, and add --force. A prompt of your own belongs in ${settingsFolder}/.`,
      })
  }
})

/** The stages' files whose line for editors names the schemas of another action than this one. */
const withMovedSchemas = Effect.fnUntraced(function* (address: string | undefined, configPath: string) {
  const project = yield* Project
  const paths = (yield* project.list(settingsFolder))
    .map((name) => `${settingsFolder}/${name}`)
    .filter((path) => /\.ya?ml$/.test(path) && path !== configPath)
  const texts = yield* Effect.forEach(paths, (path) => Effect.map(project.read(path), (text = "") => ({ path, text })))
  return texts.flatMap(({ path, text }) => {
    const moved = withSchemasOf(text, address)
    return moved === text ? [] : [{ path, text: moved }]
  })
})

/** Installs Flightsteer in a repository, or upgrades it there. */
export const init = Effect.fn("init")(function* (options: InitOptions) {
  const project = yield* Project
  const config = yield* proposeSettings(options)
  const last = yield* readInstallation
  const { [addressFile]: ownAddress, ...action } = yield* project.shippedAction
  const version = versionOf(action[versionFile])
  const own = ownAddress === undefined ? undefined : { address: ownAddress.trim(), version }
  const release = chooseRelease(options, last, own)
  const address = release?.address
  if (last.exists && (release === undefined) !== (last.release === undefined) && !options.force)
    yield* refuseToLoseEdits(last)

  const workflow = {
    runsOn: options.workflow.runsOn ?? last.choices.runsOn,
    routeRunsOn: options.workflow.routeRunsOn ?? last.choices.routeRunsOn,
    pullRequestTarget: options.workflow.pullRequestTarget ?? last.choices.pullRequestTarget,
    queue: options.workflow.queue ?? last.choices.queue,
  }
  const queue = workflow.queue ?? (options.enterpriseServer ? "single" : "max")
  const { stages } = config.settings
  const provider = stages.find((stage) => stage.provider)?.provider
  const rendered = repin(
    renderWorkflow({ ...workflow, queue, provider, action: address, aliases: aliasesOf(stages) }),
    (pin) => (pin.address === address ? release : later(pin, counterpart(last.pins, pin) ?? pin)),
  )
  const shipped =
    address === undefined
      ? { [workflowPath]: rendered, ...actionFiles(action) }
      : { [workflowPath]: withRecord(rendered, workflow) }

  const moved = address !== last.release?.address
  const put = Effect.fnUntraced(function* (path: string, text: string): Effect.fn.Return<FileOutcome, ProjectError> {
    const found = yield* project.read(path)
    if (found !== undefined && fileDigest(found) === fileDigest(text)) return { path, outcome: "unchanged" }
    if (found !== undefined && last.isEdited(path, found) && !options.force) {
      // An edited workflow still moves to the new release.
      if (release !== undefined && moved) yield* project.write(path, withRelease(found, release))
      return { path, outcome: "kept" }
    }
    yield* project.write(path, text)
    return { path, outcome: found === undefined ? "created" : "updated" }
  })
  const drop = (path: string) => Effect.as<FileOutcome>({ path, outcome: "removed" })(project.remove(path))

  const files = yield* Effect.all([
    put(config.path, withSchemasOf(config.text, address)),
    ...(yield* withMovedSchemas(address, config.path)).map(({ path, text }) => put(path, text)),
    ...Object.entries(shipped).map(([path, text]) => put(path, text)),
    ...last.copied.filter((path) => !(path in shipped)).map(drop),
  ])
  const manifest: Manifest = {
    workflow,
    digests: { ...Record.map(shipped, fileDigest), [workflowPath]: unpinnedDigest(rendered) },
  }
  yield* address === undefined
    ? project.write(manifestPath, `${JSON.stringify(manifest, null, 2)}\n`)
    : project.remove(manifestPath)

  const isKept = files.some(({ path, outcome }) => path === workflowPath && outcome === "kept")
  const kept = (yield* project.read(workflowPath)) ?? ""
  return {
    files,
    address,
    moved,
    /** Nothing was installed before. */
    isNew: !last.exists,
    leftCopy: release !== undefined && last.copied.length > 0,
    /** The action's version before and now, where they are known. */
    versions: { before: last.version, now: release === undefined ? version : release.version },
    /** This program's own release, if the set-up uses another. */
    other: release !== undefined && own?.address !== address ? own : undefined,
    chosen: workflow,
    /** What an edited workflow needs and does not have. */
    lacks: isKept
      ? [
          ...checkWorkflow(kept, stages),
          ...checkDelivery(kept, config.settings),
          ...(queue === "max" ? checkEviction(kept) : []),
        ]
      : [],
    ignored: yield* project.ignored([config.path, ...Object.keys(shipped)]),
  }
})
