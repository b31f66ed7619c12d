import { tmpdir } from "node:os"
import { join } from "node:path"
import { type Duration, Effect, Layer, Redacted } from "effect"
import { jobSubject } from "../domain/event.ts"
import { credentialsLayer } from "../layers/credentials/index.ts"
import { githubLayer } from "../layers/github/index.ts"
import { readEvent } from "../layers/local/event-file.ts"
import { type Environment, setting } from "../layers/outbound.ts"
import { gitWorkspaceLayer } from "../layers/workspace/index.ts"
import { runStage } from "../programs/run-stage.ts"
import { Credentials } from "../services/credentials.ts"
import { UsageError } from "./launch.ts"
import { agentLayers, loadStage, type StageChoices } from "./stage-layers.ts"

export interface JobOptions extends StageChoices {
  readonly env: Environment
  /** How long a spent rate limit is waited out. */
  readonly patience: Duration.DurationInput
  readonly onArtifact?: (folder: string) => void
}

const committer = { name: "github-actions[bot]", email: "41898282+github-actions[bot]@users.noreply.github.com" }

const required = (env: Environment, name: string) =>
  Effect.mapError(
    Effect.fromNullable(setting(env, name)),
    () => new UsageError({ message: `${name} is not set. Run this in a GitHub Actions job, or pass --local.` }),
  )

const positive = (env: Environment, name: string) =>
  Effect.filterOrFail(
    Effect.map(required(env, name), Number),
    (value) => Number.isSafeInteger(value) && value > 0,
    () => new UsageError({ message: `${name} must be a positive whole number.` }),
  )

/** A stage's job in GitHub Actions. */
export const runJob = Effect.fn("runJob")(function* (options: JobOptions) {
  const { env, patience, onArtifact } = options
  const directory = process.cwd()
  const stage = yield* loadStage(options, directory, env)
  const repository = yield* required(env, "GITHUB_REPOSITORY")
  const token = Redacted.make(yield* required(env, "GITHUB_TOKEN"))
  const runId = yield* positive(env, "GITHUB_RUN_ID")
  const attempt = yield* positive({ GITHUB_RUN_ATTEMPT: "1", ...env }, "GITHUB_RUN_ATTEMPT")
  const name = yield* required(env, "GITHUB_EVENT_NAME")
  const event = yield* readEvent({ name, path: yield* required(env, "GITHUB_EVENT_PATH"), repository })
  if (event === undefined)
    return yield* new UsageError({ message: `The event ${name} is not about a pull request or an issue.` })

  const home = `${setting(env, "GITHUB_SERVER_URL") ?? "https://github.com"}/${repository}`
  const job = { ...jobSubject(event), runId, attempt, url: `${home}/actions/runs/${runId}` }
  const remote = Layer.unwrapEffect(
    Effect.map(Credentials, ({ publisher }) =>
      Layer.merge(
        githubLayer({
          repository,
          apiUrl: setting(env, "GITHUB_API_URL") ?? "https://api.github.com",
          graphqlUrl: setting(env, "GITHUB_GRAPHQL_URL"),
          token,
          publisher,
          patience,
        }),
        gitWorkspaceLayer({
          remote: `${home}.git`,
          token: Effect.succeed(token),
          pushToken: publisher?.token,
          committer,
          env,
        }),
      ),
    ),
  )
  const records = {
    directory: join(setting(env, "RUNNER_TEMP") ?? tmpdir(), `flightsteer-${stage.harness.stage}-${runId}-${attempt}`),
    summaryFile: setting(env, "GITHUB_STEP_SUMMARY"),
    onArtifact,
  }
  const services = Layer.merge(remote, agentLayers(stage, directory, env, records)).pipe(
    Layer.provideMerge(credentialsLayer({ env, provider: stage.harness.provider })),
  )
  return yield* Effect.provide(runStage({ ...stage, job }), services)
})
