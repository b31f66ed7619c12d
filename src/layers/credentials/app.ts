import { createPrivateKey } from "node:crypto"
import { Clock, Duration, Effect, Redacted, Schema, SynchronizedRef } from "effect"
import { CredentialError, type Refresher } from "../../services/credentials.ts"
import { type Environment, setting } from "../outbound.ts"
import { proxiedFetch } from "../proxied-fetch.ts"
import type { Secrets } from "./secrets.ts"

/** A token lives an hour. The refresher replaces it well before it is too old to hand out. */
const renewEvery = Duration.minutes(45)
const usableFor = Duration.minutes(55)

/** All that publishing takes. A token gets those of them that the installation has, and no others. */
const wanted = ["metadata", "contents", "issues", "pull_requests", "workflows"]

const decodeInstallation = Schema.decodeUnknownPromise(
  Schema.Struct({ id: Schema.Int, permissions: Schema.Record({ key: Schema.String, value: Schema.String }) }),
)

const failed = (why: string) => new CredentialError({ message: `The GitHub App gave no token: ${why}` })

/** GitHub issues PKCS#1 keys, and people paste them with `\n` spelled out. */
const readKey = (pem: string) =>
  Effect.try({
    try: () => createPrivateKey(pem.replaceAll("\\n", "\n")).export({ type: "pkcs8", format: "pem" }).toString(),
    catch: () =>
      failed("FLIGHTSTEER_APP_PRIVATE_KEY is not a private key. Set it to the whole of the App's .pem file."),
  })

/** The optional GitHub App that publishes results. Its token never leaves the host, and nothing is asked until it is used. */
export const githubApp = Effect.fnUntraced(function* (
  env: Environment,
  secrets: Secrets,
  fetch?: typeof globalThis.fetch,
) {
  const [appId, pem] = [setting(env, "FLIGHTSTEER_APP_ID"), setting(env, "FLIGHTSTEER_APP_PRIVATE_KEY")]
  if (appId === undefined && pem === undefined) return undefined
  const [owner = "", repo = ""] = env.GITHUB_REPOSITORY?.split("/") ?? []

  const client = async (signal: AbortSignal) => {
    const { Octokit } = await import("@octokit/rest")
    const quiet = { debug() {}, info() {}, warn() {}, error() {} }
    const request = { fetch: fetch ?? proxiedFetch(env), signal }
    return new Octokit({ baseUrl: setting(env, "GITHUB_API_URL"), request, log: quiet }).request
  }
  const mint = Effect.gen(function* () {
    if (appId === undefined || pem === undefined)
      return yield* failed("set both FLIGHTSTEER_APP_ID and FLIGHTSTEER_APP_PRIVATE_KEY, or neither.")
    const privateKey = yield* readKey(pem)
    const at = yield* Clock.currentTimeMillis
    const token = yield* Effect.tryPromise({
      try: async (signal) => {
        const request = await client(signal)
        const auth = (await import("@octokit/auth-app")).createAppAuth({ appId, privateKey, request })
        const { data } = await auth.hook(request, "GET /repos/{owner}/{repo}/installation", { owner, repo })
        const installation = await decodeInstallation(data)
        const permissions = Object.fromEntries(
          Object.entries(installation.permissions).filter(([name]) => wanted.includes(name)),
        )
        return (
          await auth({ type: "installation", installationId: installation.id, repositoryNames: [repo], permissions })
        ).token
      },
      catch: (cause) =>
        failed(
          `${cause instanceof Error ? cause.message : String(cause)}. Check that App ${appId} is installed on ${owner}/${repo}.`,
        ),
    }).pipe(Effect.timeoutFail({ duration: "30 seconds", onTimeout: () => failed("GitHub did not answer in 30 s.") }))
    secrets.add(token)
    return { at, token: Redacted.make(token) }
  })

  const held = yield* SynchronizedRef.make<Effect.Effect.Success<typeof mint> | undefined>(undefined)
  const noOlderThan = (age: Duration.Duration) =>
    SynchronizedRef.modifyEffect(held, (last) =>
      Effect.gen(function* () {
        const now = yield* Clock.currentTimeMillis
        const fresh = last !== undefined && now - last.at < Duration.toMillis(age) ? last : yield* mint
        return [fresh.token, fresh] as const
      }),
    )

  const renew = Effect.as(noOlderThan(Duration.minutes(5)), undefined)
  const refresher: Refresher = { name: "the GitHub App's token", every: renewEvery, renew }
  return { token: noOlderThan(usableFor), refresher }
})
