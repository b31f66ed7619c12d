import { Duration, Effect, Layer, Redacted } from "effect"
import type { ModelApi } from "../../domain/agent/events.ts"
import type { Harness } from "../../domain/stage/harness.ts"
import { CredentialError, Credentials, type ModelAccess, type RunTerms } from "../../services/credentials.ts"
import type { Environment } from "../node/environment.ts"
import { githubApp } from "./app.ts"
import type { CloudProvider } from "./cloud.ts"
import { modelKeyVariables } from "./providers.ts"
import { secretsIn } from "./secrets.ts"
import { signingKeyOf } from "./signing-key.ts"

export interface CredentialSettings {
  readonly env: Environment
  readonly provider?: CloudProvider | undefined
  readonly prices?: Harness["prices"] | undefined
  readonly server?: Harness["server"] | undefined
  /** More values to mask, such as a token that did not come from `env`. */
  readonly secrets?: ReadonlyArray<string | undefined>
  /** For the GitHub App's calls to GitHub. */
  readonly fetch?: typeof globalThis.fetch | undefined
}

const noTerms: RunTerms = { cap: { usd: Infinity, tokens: Infinity }, deadline: 0, report: () => Effect.void }

export const credentialsLayer = ({
  env,
  provider,
  prices = {},
  server = {},
  secrets: extra = [],
  fetch,
}: CredentialSettings): Layer.Layer<Credentials, CredentialError> =>
  Layer.scoped(
    Credentials,
    Effect.gen(function* () {
      const secrets = secretsIn(env)
      const signingKey = yield* signingKeyOf(env)
      const keys = [signingKey && Redacted.value(signingKey), ...modelKeyVariables.map((name) => env[name])]
      for (const secret of [...extra, ...keys]) secrets.add(secret)

      const app = yield* githubApp(env, secrets, fetch)

      const model = Effect.fn("Credentials.model")(function* (
        apis: ReadonlyArray<ModelApi>,
        terms: RunTerms = noTerms,
      ) {
        if (provider !== undefined && !apis.includes("anthropic"))
          return yield* new CredentialError({
            reason: "invalid",
            message: `\`provider: ${provider}\` serves Claude, which this runtime cannot call. Use \`runtime: claude\`.`,
          })
        // A job that skips asks for no model, and so loads neither.
        const access: ModelAccess = yield* provider === undefined
          ? Effect.flatMap(
              Effect.promise(() => import("./key.ts")),
              ({ keyAccess }) => keyAccess(apis, terms, { env, secrets, prices, server }),
            )
          : Effect.flatMap(
              Effect.promise(() => import("./cloud.ts")),
              ({ cloudAccess }) => cloudAccess(provider, env, secrets),
            )
        return { ...access, refreshers: [...access.refreshers, ...(app ? [app.refresher] : [])] }
      })
      // The job token cannot be renewed. It lasts as long as the job may, and at most a day.
      const lifetime = Duration.hours(env.RUNNER_ENVIRONMENT === "github-hosted" ? 6 : 24)
      return { model, mask: secrets.mask, lifetime, signingKey, publisher: app && { token: app.token } }
    }),
  )
