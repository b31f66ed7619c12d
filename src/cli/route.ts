import { Console, type Duration, Effect, Redacted } from "effect"
import { routeOutputs } from "../domain/routing.ts"
import { githubLayer } from "../layers/github/index.ts"
import { readEvent } from "../layers/local/event-file.ts"
import { loadRouting } from "../layers/local/settings.ts"
import { type Environment, setting } from "../layers/outbound.ts"
import { route } from "../programs/route.ts"
import { UsageError } from "./launch.ts"

export interface RouteJob {
  readonly env: Environment
  /** The folder that holds `.flightsteer/`, if there is one. */
  readonly directory: string
  /** How long to wait for a spent rate limit. */
  readonly patience: Duration.DurationInput
}

/** Routes the event that the environment names. `outputs` are the Route job's. */
export const routeJob = Effect.fn("routeJob")(function* ({ env, directory, patience }: RouteJob) {
  const required = (name: string) =>
    Effect.mapError(
      Effect.fromNullable(setting(env, name)),
      () => new UsageError({ message: `${name} is not set. route runs in GitHub Actions, or with its variables.` }),
    )
  const name = yield* required("GITHUB_EVENT_NAME")
  const path = yield* required("GITHUB_EVENT_PATH")
  const repository = yield* required("GITHUB_REPOSITORY")
  const forge = githubLayer({
    repository,
    apiUrl: setting(env, "GITHUB_API_URL") ?? "https://api.github.com",
    graphqlUrl: setting(env, "GITHUB_GRAPHQL_URL"),
    token: Redacted.make(yield* required("GITHUB_TOKEN")),
    patience,
  })
  const routing = yield* route({
    event: yield* readEvent({ name, path, repository }),
    settings: yield* loadRouting(directory),
    attempt: Number(setting(env, "GITHUB_RUN_ATTEMPT") ?? 1),
  }).pipe(Effect.provide(forge))
  const stages = routing.stages.map(({ stage }) => stage)
  const summary = `${stages.length === 0 ? "No stage" : `Chose ${stages.join(", ")}`}: ${routing.reason}`
  return { stages, reason: routing.reason, summary, outputs: routeOutputs(routing) }
})

export const runRoute = Effect.fn("runRoute")(function* ({ json }: { readonly json: boolean }) {
  const { stages, reason, summary } = yield* routeJob({
    env: process.env,
    directory: process.cwd(),
    patience: "20 seconds",
  })
  yield* Console.log(json ? JSON.stringify({ stages, reason }) : summary)
})
