import { randomBytes } from "node:crypto"
import type { IncomingHttpHeaders } from "node:http"
import { Effect, Redacted } from "effect"
import type { ModelApi } from "../../domain/agent/events.ts"
import type { Harness } from "../../domain/stage/harness.ts"
import { CredentialError, type ModelAccess, type RunTerms } from "../../services/credentials.ts"
import type { Environment } from "../node/environment.ts"
import { openGateway } from "./gateway/index.ts"
import { providers } from "./providers.ts"
import type { Secrets } from "./secrets.ts"
import { findUpstream } from "./upstream.ts"

export interface KeySettings extends Pick<Harness, "prices" | "server"> {
  readonly env: Environment
  readonly secrets: Secrets
}

/** Masking any other header's value, such as a team's name, would hide an ordinary word. */
const secretHeaders = /auth|key|token|secret|password/

/** The runner's headers win, except that the CLI still needs the beta features that it asks for. */
const withOurs = (ours: Readonly<Record<string, string>>, fromCli: IncomingHttpHeaders) => {
  const betas = [fromCli, ours].flatMap((headers) => headers["anthropic-beta"] ?? []).join(",")
  return { ...fromCli, ...ours, ...(betas === "" ? {} : { "anthropic-beta": betas }) }
}

/** A model behind a key. The key stays in the gateway, and the CLI gets a placeholder that is good for this run only. */
export const keyAccess = Effect.fnUntraced(function* (
  apis: ReadonlyArray<ModelApi>,
  terms: RunTerms,
  { env, secrets, prices, server }: KeySettings,
) {
  const { api, base, baseSetting, kind, description, ...upstream } = yield* findUpstream(apis, server, env)
  const ours = Redacted.value(upstream.headers)
  for (const [name, value] of Object.entries(ours))
    if (secretHeaders.test(name)) secrets.add(value.replace(/^(Bearer|Basic) /i, ""))

  const placeholder = `${kind.prefix}flightsteer-placeholder-${randomBytes(16).toString("hex")}`
  const headers = (fromCli: IncomingHttpHeaders) => withOurs(ours, fromCli)
  const route = { provider: providers[api], base, baseSetting, headers, placeholder, prices, env, mask: secrets.mask }
  const { socket, calls } = yield* Effect.mapError(
    openGateway(route, terms),
    (cause) =>
      new CredentialError({
        reason: "unavailable",
        message: `The model gateway did not start. ${cause.message}`,
        cause,
      }),
  )
  return {
    api,
    description,
    gateway: socket,
    calls,
    origin: base.origin,
    env: () => ({ [kind.variable]: placeholder }),
    files: () => ({}),
    hosts: [],
    refreshers: [],
  } satisfies ModelAccess
})
