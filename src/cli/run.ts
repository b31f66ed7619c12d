import { tmpdir } from "node:os"
import { join } from "node:path"
import { Effect, Layer } from "effect"
import { jobSubject } from "../domain/event.ts"
import { credentialsLayer } from "../layers/credentials/index.ts"
import { githubLayer } from "../layers/github/index.ts"
import { type Environment, setting } from "../layers/outbound.ts"
import { gitWorkspaceLayer } from "../layers/workspace/index.ts"
import { runStage } from "../programs/run-stage.ts"
import { Credentials } from "../services/credentials.ts"
import { jobPatience, positive, readActions } from "./actions-env.ts"
import { UsageError } from "./launch.ts"
import { agentLayers, loadStage, type StageChoices } from "./stage-layers.ts"

export interface JobOptions extends StageChoices {
  readonly env: Environment
  readonly onArtifact?: (folder: string) => void
}

const committer = { name: "github-actions[bot]", email: "41898282+github-actions[bot]@users.noreply.github.com" }

/** A stage's job in GitHub Actions. */
export const runJob = Effect.fn("runJob")(function* (options: JobOptions) {
  const { env, onArtifact } = options
  const directory = process.cwd()
  const stage = yield* loadStage(options, directory, env)
  const { github, attempt, event } = yield* readActions(env, jobPatience)
  const runId = yield* positive(env, "GITHUB_RUN_ID")
  if (event === undefined)
    return yield* new UsageError({ message: "The event is not about a pull request or an issue." })

  const home = `${setting(env, "GITHUB_SERVER_URL") ?? "https://github.com"}/${github.repository}`
  const job = { ...jobSubject(event), runId, attempt, url: `${home}/actions/runs/${runId}` }
  const remote = Layer.unwrapEffect(
    Effect.map(Credentials, ({ publisher }) =>
      Layer.merge(
        githubLayer({ ...github, publisher }),
        gitWorkspaceLayer({
          remote: `${home}.git`,
          token: Effect.succeed(github.token),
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
