import { Console, Effect, Predicate } from "effect"
import {
  actionFolder,
  providerVariables,
  settingsFolder,
  targetPolicy,
  workflowPath,
} from "../../domain/github/workflow.ts"
import { inActionFolder } from "../../domain/setup/installation.ts"
import { isAddress } from "../../domain/setup/released-action.ts"
import type { Harness } from "../../domain/stage/harness.ts"
import { generalKeyVariable } from "../../domain/stage/model-server.ts"
import { providers } from "../../layers/credentials/providers.ts"
import { setSigningKey, whenToSetSigningKey } from "../../layers/credentials/signing-key.ts"
import { printable } from "../../layers/local/logger.ts"
import { projectLayer } from "../../layers/local/project.ts"
import { runtimes, steererLayer } from "../../layers/runtime/index.ts"
import { type FileOutcome, init, proposeSettings } from "../../programs/commands/init.ts"
import { Steerer } from "../../services/steerer.ts"
import { UsageError } from "../launch.ts"
import { otherHost } from "../wiring/clone.ts"

interface Flags {
  readonly runtime: string | undefined
  readonly stages: string | undefined
  readonly provider: Harness["provider"]
  readonly pullRequestTarget: boolean
  readonly runsOn: string | undefined
  readonly routeRunsOn: string | undefined
  readonly queue: "max" | "single" | undefined
  readonly action: string | undefined
  readonly force: boolean
  readonly json: boolean
}

/** The commands that give a stage its credential. It fails if the stage's runtime cannot use one. */
const credentialSteps = Effect.fnUntraced(function* ({ agent, provider, server }: Harness) {
  const { apis } = yield* Effect.provide(Steerer, steererLayer({ ...agent, env: {} }))
  if (server.baseUrl !== undefined) return [`gh secret set ${generalKeyVariable}`]
  if (provider === undefined)
    return apis.slice(0, 1).map((api) => `gh secret set ${providers[server.api ?? api].keys[0].variable}`)
  if (!runtimes.some(({ name, cloud }) => name === agent.runtime && cloud))
    return yield* new UsageError({
      message: `${agent.runtime} cannot use ${provider}. Choose another runtime or no provider.`,
    })
  return [...providerVariables[provider].map((name) => `gh variable set ${name}`), setSigningKey]
})

/** The action's files are many, and make one line. */
const listing = (files: ReadonlyArray<FileOutcome>) => {
  const apart = files.filter(({ path, outcome }) => outcome === "kept" || !path.startsWith(`${actionFolder}/`))
  const action = new Set(files.filter((file) => !apart.includes(file)).map(({ outcome }) => outcome))
  const folder = { path: `${actionFolder}/`, outcome: action.size === 1 ? [...action].join() : "updated" }
  return [...apart, ...(action.size > 0 ? [folder] : [])].map(
    ({ path, outcome }) =>
      `  ${outcome.padEnd(9)}  ${path}${outcome === "kept" ? " (you have edited it; --force replaces it)" : ""}`,
  )
}

/** What the list of files does not show. */
const remarks = ({
  address,
  moved,
  leftCopy,
  versions,
  other,
  lacks,
}: Effect.Effect.Success<ReturnType<typeof init>>) =>
  [
    versions.before &&
      versions.now &&
      versions.before !== versions.now &&
      `\nFlightsteer goes from ${versions.before} to ${versions.now}. Read "Upgrading" in the package's CHANGELOG.md.`,
    moved && address && `\nThe workflow takes the action from ${address}.`,
    leftCopy && "A job that is already queued needs the copy. Merge this when none waits.",
    other &&
      `\nThe workflow does not use this command's release, ${other.version}. To use it: flightsteer init --action ${other.address}`,
    lacks.length > 0 && "\nIn the workflow that you have edited:",
    ...lacks.map(({ text }) => `  - ${printable(text)}`),
  ].filter(Predicate.isString)

const install = Effect.fn("install")(function* ({
  runsOn,
  routeRunsOn,
  pullRequestTarget,
  queue,
  json,
  ...flags
}: Flags) {
  const stages = flags.stages?.split(/[\s,]+/).filter(Boolean)
  const blank = [stages?.join(), runsOn, routeRunsOn].some((value) => value !== undefined && !/\w/.test(value))
  if (blank) return yield* new UsageError({ message: "--stages, --runs-on and --route-runs-on cannot be empty." })
  if (flags.action !== undefined && flags.action !== "copy" && !isAddress(flags.action))
    return yield* new UsageError({
      message: "--action takes OWNER/REPO@SHA, with all 40 digits of a release's commit, or the word copy.",
    })
  const workflow = { runsOn, routeRunsOn, pullRequestTarget: pullRequestTarget || undefined, queue }
  const host = yield* otherHost(process.env)
  const options = {
    ...flags,
    runtime: flags.runtime?.toLowerCase(),
    stages,
    workflow,
    enterpriseServer: host !== undefined,
  }

  const steps = yield* Effect.forEach((yield* proposeSettings(options)).settings.stages, credentialSteps)
  const outcome = yield* init(options)
  const { files, ignored, chosen, lacks, moved, isNew } = outcome
  const credentials = [...new Set(steps.flat())]
  const hasFolder = files.some(({ path }) => inActionFolder(path))
  const paths = [workflowPath, ...(hasFolder ? [actionFolder] : []), settingsFolder]
  const add = `git add ${ignored.length > 0 ? "-f " : ""}${paths.join(" ")}`
  const commit = `${add} && git commit -m "${isNew ? "Set up" : "Update"} Flightsteer"`
  if (ignored.length > 0) yield* Effect.logWarning(`git ignores ${ignored[0]}, which the jobs need, so add it with -f.`)
  if (host !== undefined && chosen.queue === undefined) {
    yield* Effect.logWarning(
      `${host} may be an Enterprise Server, so the workflow has no \`queue: max\`. If it accepts that key, add --queue max.`,
    )
  }
  if (pullRequestTarget) yield* Effect.logWarning(targetPolicy)
  if (json) return yield* Console.log(JSON.stringify({ files, lacks, next: [...credentials, commit] }))
  const report = [...listing(files), ...remarks(outcome)]
  if (!moved && files.every(({ outcome }) => outcome === "unchanged" || outcome === "kept"))
    return yield* Console.log(
      [...report, `\n${lacks.length > 0 ? "All else" : "There is nothing to do: the set-up"} is up to date.`].join(
        "\n",
      ),
    )
  yield* Console.log(
    [
      ...report,
      "\nTwo steps remain:",
      "  1. Give the jobs access to the model, unless they have it:",
      ...credentials.map((command) => `       ${command}`),
      ...(credentials.includes(setSigningKey) ? [] : [`     ${whenToSetSigningKey}`]),
      "  2. Commit, and get that onto the default branch:",
      `       ${commit}`,
      "\n`flightsteer doctor` checks the setup.",
    ].join("\n"),
  )
})

export const handle = (flags: Flags) =>
  Effect.provide(install(flags), projectLayer({ directory: process.cwd(), env: process.env }))
