import { Effect, Redacted, Schema } from "effect"
import type { SettingsError } from "../../domain/stage/settings-file.ts"
import { type GitHubSettings, githubLayer } from "../../layers/github/index.ts"
import { readSettings } from "../../layers/local/settings.ts"
import { type Environment, setting } from "../../layers/node/environment.ts"
import { UsageError } from "../launch.ts"
import { findClone } from "./clone.ts"
import { apiUrlOf, hostOfApi, isCloud, type Place, parseItemUrl, parseRepository, publicHost } from "./item-url.ts"
import { outputOf } from "./output-of.ts"

export class ConnectError extends Schema.TaggedError<ConnectError>()("ConnectError", { message: Schema.String }) {}

/**
 * A token goes only to the host that it is for. The variables are github.com's, unless `GITHUB_API_URL` or `GH_HOST`
 * says otherwise. `gh` does not see them, as it would hand an Enterprise token to any host.
 */
const findToken = Effect.fnUntraced(function* (host: string, env: Environment) {
  const ordinary = ["GH_TOKEN", "GITHUB_TOKEN"]
  const enterprise = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"]
  const chosen = setting(env, "GH_HOST")?.toLowerCase() === host
  const names = [
    ...(host === publicHost || setting(env, "GITHUB_API_URL") || (chosen && isCloud(host)) ? ordinary : []),
    ...(chosen && !isCloud(host) ? enterprise : []),
  ]
  const withoutTokens = { ...env, ...Object.fromEntries([...ordinary, ...enterprise].map((name) => [name, undefined])) }
  const token =
    names.map((name) => setting(env, name)).find(Boolean) ??
    (yield* outputOf(["gh", "auth", "token", "--hostname", host], withoutTokens))
  if (token !== undefined) return Redacted.make(token)
  const variables = names[0] ?? `GH_HOST=${host} and ${isCloud(host) ? ordinary[0] : enterprise[0]}`
  return yield* new ConnectError({
    message: `There is no token for ${host}. Run \`gh auth login --hostname ${host}\`, or set ${variables}.`,
  })
})

const isAt = (repository: string) => (place: Place) => place.repository.toLowerCase() === repository.toLowerCase()

/** A repository's host, and a `Forge` layer for it under the person's token. `places` are the clone's remotes. */
const reach = Effect.fnUntraced(function* (
  { repository, host: named }: Pick<Place, "repository"> & Partial<Place>,
  places: ReadonlyArray<Place>,
  env: Environment,
) {
  const givenApi = setting(env, "GITHUB_API_URL")
  const apiHost = givenApi && hostOfApi(givenApi)
  const host =
    named ?? places.find(isAt(repository))?.host ?? (apiHost || setting(env, "GH_HOST")?.toLowerCase() || publicHost)
  if (apiHost && apiHost !== host) {
    return yield* new ConnectError({
      message: `The repository is on ${host}, but GITHUB_API_URL is for ${apiHost}. Unset it.`,
    })
  }
  const github: GitHubSettings = {
    repository,
    apiUrl: givenApi ?? apiUrlOf(host),
    graphqlUrl: givenApi && setting(env, "GITHUB_GRAPHQL_URL"),
    token: yield* findToken(host, env),
    patience: "20 seconds",
    env,
  }
  return { host, github, forge: githubLayer(github) }
})

/** The repository that a person names, or else the clone's or the workflow's. */
const findRepository = Effect.fnUntraced(function* (named: string | undefined, env: Environment) {
  const { places } = yield* findClone(env)
  const place =
    named === undefined
      ? (places[0] ?? parseRepository(setting(env, "GITHUB_REPOSITORY") ?? ""))
      : parseRepository(named)
  if (place === undefined)
    return yield* new UsageError({
      message: "Name the repository with --repo owner/name, or run this in a clone with a GitHub remote.",
    })
  return { place, places }
})

/** A `Forge` layer for that repository. */
export const connectToRepository = Effect.fn("connectToRepository")(function* (
  named: string | undefined,
  env: Environment,
) {
  const { place, places } = yield* findRepository(named, env)
  return (yield* reach(place, places, env)).forge
})

/** For a command that goes by the clone's settings, and so must not be pointed at another repository. */
export const connectToClone = Effect.fn("connectToClone")(function* (named: string | undefined, env: Environment) {
  const { place, places } = yield* findRepository(named, env)
  if (places.length > 0 && !places.some(isAt(place.repository)))
    return yield* new UsageError({
      message: `${place.repository} is no remote of this clone. Run this in a clone of it.`,
    })
  return yield* reach(place, places, env)
})

/**
 * From an item as a person names it to its number, a `Forge` layer under that person's token, and the repository's
 * settings: those of the clone if it is one of that repository, and otherwise the built-in ones.
 */
export const connect = Effect.fn("connect")(function* (url: string, env: Environment) {
  const name = yield* Effect.mapError(parseItemUrl(url), ({ message }) => new UsageError({ message }))
  const { root, places } = yield* findClone(env)
  const repository = name.repository ?? places[0]?.repository
  if (repository === undefined) {
    return yield* new UsageError({
      message: `#${name.number} needs a clone with a GitHub remote. Give the item's URL.`,
    })
  }
  const { host, forge } = yield* reach({ ...name, repository }, places, env)
  const ours = root !== undefined && (places.length === 0 || places.some(isAt(repository)))
  // Our own folder holds no settings.
  const builtIn = readSettings(import.meta.dirname)
  const orBuiltIn = Effect.catchAll(({ message }: SettingsError) =>
    Effect.andThen(Effect.logWarning(`${message} Going on with the built-in stages.`), builtIn),
  )
  return {
    item: name.number,
    /** GitHub redirects this address to a pull request. */
    url: `https://${host}/${repository}/issues/${name.number}`,
    settings: yield* ours ? orBuiltIn(readSettings(root)) : builtIn,
    forge,
  }
})
