import { tmpdir } from "node:os"
import { join } from "node:path"
import { Effect } from "effect"
import { stageJobOf } from "../../domain/github/webhook.ts"
import { jobRateLimitWait } from "../../domain/stage/job-time.ts"
import { stageNamed } from "../../domain/stage/settings.ts"
import { credentialsLayer } from "../../layers/credentials/index.ts"
import { jobGitHubLayer } from "../../layers/github/index.ts"
import { readSettings } from "../../layers/local/settings.ts"
import { type Environment, setting } from "../../layers/node/environment.ts"
import { runJob, type Task } from "../../programs/job/run-job.ts"
import { withJobServices } from "../../programs/job/with-job-services.ts"
import { CredentialError, Credentials } from "../../services/credentials.ts"
import { positive, readActions } from "../wiring/actions-env.ts"
import type { Choices } from "../wiring/agent-layers.ts"
import { outputLayer } from "../wiring/stage.ts"

export interface JobOptions extends Choices {
  readonly stage: string
  readonly env: Environment
  readonly conversationOnly?: boolean
  readonly onArtifact?: (folder: string) => void
}

const noSigningKey = new CredentialError({
  reason: "missing",
  message:
    "Receipts cannot be signed, so no agent was started. Add your model's key, such as ANTHROPIC_API_KEY or OPENAI_API_KEY, to the repository's secrets. If you have no key of 32 characters or more, also add FLIGHTSTEER_SIGNING_KEY, from `openssl rand -hex 32`.",
})

const committer = { name: "github-actions[bot]", email: "41898282+github-actions[bot]@users.noreply.github.com" }

/** A stage's job in GitHub Actions. */
export const runInActions = Effect.fn("runInActions")(function* (options: JobOptions) {
  const { env, onArtifact } = options
  const settings = yield* readSettings(process.cwd())
  // A wrong stage is the likelier slip, so it is reported before a missing variable.
  yield* stageNamed(settings, options.stage)
  const { github, attempt, event } = yield* readActions(env, jobRateLimitWait)
  const runId = yield* positive(env, "GITHUB_RUN_ID")
  const home = `${setting(env, "GITHUB_SERVER_URL") ?? "https://github.com"}/${github.repository}`
  const stageJob = yield* stageJobOf(settings, options.stage, event, {
    runId,
    attempt,
    url: `${home}/actions/runs/${runId}`,
    conversationOnly: options.conversationOnly,
  })
  const { harness } = stageJob
  const output = outputLayer({
    directory: join(setting(env, "RUNNER_TEMP") ?? tmpdir(), `flightsteer-${harness.stage}-${runId}-${attempt}`),
    summaryFile: setting(env, "GITHUB_STEP_SUMMARY"),
    onArtifact,
  })

  // A job that skips never loads the code that an agent needs, which is half of all.
  const loadAndHandle = Effect.fnUntraced(function* (task: Task) {
    const { handleWithAgent } = yield* Effect.promise(() => import("../wiring/agent-layers.ts"))
    const { publisher, signingKey } = yield* Credentials
    if (signingKey === undefined) return yield* noSigningKey
    const git = {
      remote: `${home}.git`,
      token: Effect.succeed(github.token),
      pushToken: publisher?.token,
      committer,
      env,
    }
    return yield* handleWithAgent(task, options, git)
  })
  const job = Effect.provide(withJobServices(stageJob, runJob(loadAndHandle)), [jobGitHubLayer(github), output])
  return yield* Effect.provide(job, credentialsLayer({ ...harness, env }))
})
