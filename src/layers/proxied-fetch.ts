import fetch, { type RequestInit } from "node-fetch"
import { type Environment, proxyFor } from "./outbound.ts"

/** Node's own `fetch` ignores a runner's proxy, and takes five times as long to load as Node takes to start. */
export const proxiedFetch = (env: Environment) => async (url: string, init: RequestInit) => {
  const proxy = proxyFor(new URL(url), env)
  const agent = proxy === undefined ? undefined : new (await import("https-proxy-agent")).HttpsProxyAgent(proxy)
  return fetch(url, { ...init, agent })
}
