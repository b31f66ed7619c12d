import { Effect, Either } from "effect"
import { actionFolder, settingsFolder, workflowPath } from "../../domain/github/workflow.ts"
import { type Diagnosis, diagnosis } from "../../domain/setup/diagnosis.ts"
import {
  editable,
  fileDigest,
  manifestPath,
  parseManifest,
  versionFile,
  versionOf,
} from "../../domain/setup/installation.ts"
import { isAddress, releaseIn } from "../../domain/setup/released-action.ts"
import { checkSettings } from "../../domain/setup/settings-check.ts"
import { checkDelivery, checkWorkflow } from "../../domain/setup/workflow-check.ts"
import type { Harness } from "../../domain/stage/harness.ts"
import { Credentials } from "../../services/credentials.ts"
import { Project } from "../../services/project.ts"
import { Steerer } from "../../services/steerer.ts"

/** A check that gives a line either way. */
export const probe = <R>(
  subject: string,
  check: Effect.Effect<string, { readonly message: string }, R>,
): Effect.Effect<Diagnosis, never, R> =>
  Effect.match(check, {
    onFailure: ({ message }) => diagnosis(subject, "fault", message),
    onSuccess: (text) => diagnosis(subject, "ok", text),
  })

const workflow = (text: string | undefined, stages: ReadonlyArray<Harness>) => {
  if (text === undefined)
    return [diagnosis("workflow", "fault", `There is no ${workflowPath}. Run \`flightsteer init\`.`)]
  const found = checkWorkflow(text, stages)
  return found.length > 0 ? found : [diagnosis("workflow", "ok", workflowPath)]
}

const releasedAction = (address: string) =>
  isAddress(address)
    ? diagnosis("action", "ok", address)
    : diagnosis("action", "warning", `${address} can be moved, and runs with your secrets. Name a commit's full SHA.`)

const copiedAction = Effect.gen(function* () {
  const project = yield* Project
  const recorded = Object.entries(parseManifest(yield* project.read(manifestPath)).digests)
  if (recorded.length === 0)
    return diagnosis("action", "fault", `${actionFolder} is not installed. Run \`flightsteer init\`.`)
  for (const [path, digest] of recorded.filter(([path]) => path !== workflowPath)) {
    const text = yield* project.read(path)
    if (text === undefined || (!editable(path) && fileDigest(text) !== digest))
      return diagnosis("action", "fault", `${path} is missing or has changed. Run \`flightsteer init\`.`)
  }
  const [ignored] = yield* project.ignored(recorded.map(([path]) => path))
  if (ignored) return diagnosis("action", "fault", `git ignores ${ignored}. Run \`git add -f ${actionFolder}\`.`)
  const theirs = versionOf(yield* project.read(`${actionFolder}/${versionFile}`))
  const own = versionOf((yield* project.shippedAction)[versionFile])
  return theirs === own
    ? diagnosis("action", "ok", `${actionFolder}, version ${own}`)
    : diagnosis(
        "action",
        "warning",
        `${actionFolder} is version ${theirs}, and this command is ${own}. \`flightsteer init\` makes it ${own}.`,
      )
})

/** Checks the repository's files. It also gives the stages, for the checks of this machine. */
export const checkProject = Effect.gen(function* () {
  const project = yield* Project
  const text = yield* project.read(workflowPath)
  const settings = yield* Effect.either(project.settings())
  const stages: ReadonlyArray<Harness> = Either.isRight(settings) ? settings.right.stages : []
  const address = releaseIn(text ?? "")?.address
  const action = address === undefined ? yield* copiedAction : releasedAction(address)
  const harnesses = Either.isLeft(settings)
    ? [diagnosis("harnesses", "fault", settings.left.message)]
    : checkSettings(settings.right, { files: yield* project.list(settingsFolder), workflow: text ?? "" })
  const delivery = Either.isRight(settings) ? checkDelivery(text ?? "", settings.right) : []
  return {
    stages,
    workflow: text ?? "",
    findings: [...workflow(text, stages), ...delivery, action, ...harnesses],
  }
})

/** Checks one stage's CLI and its key. It sends nothing to the model. */
export const checkAgent = Effect.fn("checkAgent")(function* (inJob: boolean) {
  const [steerer, credentials] = [yield* Steerer, yield* Credentials]
  const cli = yield* probe("cli", Effect.as(steerer.install, `${steerer.name} is installed`))
  const key = yield* probe(
    "key",
    Effect.scoped(
      Effect.map(credentials.model(steerer.apis), (access) => `the model is called with ${access.description}`),
    ),
  )
  if (key.level === "ok" || inJob) return [cli, key]
  const elsewhere = "That is about this shell only. Jobs use the repository's secrets: see `gh secret list`."
  return [cli, diagnosis("key", "warning", `${key.text} ${elsewhere}`)]
})
