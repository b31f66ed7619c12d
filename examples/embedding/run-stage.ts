import { readFileSync } from "node:fs"
import { Config, Effect, Layer } from "effect"
import * as Flightsteer from "flightsteer"

const { env } = process
const directory = process.cwd()

const review = Effect.gen(function* () {
  const repository = yield* Config.string("GITHUB_REPOSITORY")
  const apiUrl = yield* Config.string("GITHUB_API_URL")
  const token = yield* Config.redacted("GITHUB_TOKEN")
  const runId = yield* Config.integer("GITHUB_RUN_ID")
  const attempt = yield* Config.integer("GITHUB_RUN_ATTEMPT")
  const home = `${yield* Config.string("GITHUB_SERVER_URL")}/${repository}`
  const payload = readFileSync(yield* Config.string("GITHUB_EVENT_PATH"), "utf8")

  const event = yield* Flightsteer.decodeEvent(
    yield* Config.string("GITHUB_EVENT_NAME"),
    JSON.parse(payload),
    repository,
  )
  const settings = yield* Flightsteer.loadSettings(directory)
  const url = `${home}/actions/runs/${runId}`
  const stageJob = yield* Flightsteer.stageJobOf(settings, "review", event, { runId, attempt, url })
  const { harness } = stageJob

  const committer = { name: "Reviewer", email: "reviewer@example.com" }
  const services = Layer.unwrapEffect(
    Effect.map(Flightsteer.Credentials, ({ mask, publisher }) =>
      Layer.mergeAll(
        Flightsteer.githubLayer({ repository, apiUrl, token, publisher, env, patience: "10 minutes" }),
        Flightsteer.gitWorkspaceLayer({ remote: `${home}.git`, token: Effect.succeed(token), committer, env }),
        Flightsteer.sandboxLayer({ ...harness.sandbox, env }),
        Flightsteer.steererLayer({ ...harness.agent, env }),
        Flightsteer.hooksLayer({ harness, env, directory }),
        Flightsteer.recordsLayer({ directory: "records", mask }),
        Flightsteer.loggerLayer({ mask }),
      ),
    ),
  ).pipe(Layer.provideMerge(Flightsteer.credentialsLayer({ ...harness, env })))

  return yield* Effect.provide(Flightsteer.runStage(stageJob), services)
})

// GitHub cancels a job with SIGINT.
const cancelled = new AbortController()
process.once("SIGINT", () => cancelled.abort())
await Effect.runPromise(review, { signal: cancelled.signal })
