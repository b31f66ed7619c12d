import { type ClientRequest, request as http, type RequestOptions } from "node:http"

export type Environment = Readonly<Record<string, string | undefined>>

/** A variable's value. Actions gives an unset secret as an empty string, and a pasted one often ends in a newline. */
export const setting = (env: Environment, name: string): string | undefined => env[name]?.trim() || undefined

/** Those of the named variables that are set. */
export const settings = (env: Environment, names: RegExp): Record<string, string> =>
  Object.fromEntries(Object.entries(env).flatMap(([name, value]) => (value && names.test(name) ? [[name, value]] : [])))

export const proxyVariables = /^(https?|no)_proxy$/i

export const isLoopback = (hostname: string): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname)

export const portOf = (url: URL): number => Number(url.port) || (url.protocol === "https:" ? 443 : 80)

/** The runner's own proxy for this address, by `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` in either case. */
export const proxyFor = (url: URL, env: Environment): string | undefined => {
  const either = (name: string) => setting(env, name) ?? setting(env, name.toUpperCase())
  const exempts = (entry: string) =>
    entry === "*" ||
    [url.hostname, `${url.hostname}:${portOf(url)}`].some((host) => `.${host}`.endsWith(entry.replace(/^\*?\.?/, ".")))
  if (
    isLoopback(url.hostname) ||
    either("no_proxy")
      ?.toLowerCase()
      .split(/[\s,]+/)
      .some(exempts)
  )
    return undefined
  const proxy = either(url.protocol === "https:" ? "https_proxy" : "http_proxy")
  return proxy === undefined || proxy.includes("://") ? proxy : `http://${proxy}`
}

/** Starts a request through the runner's proxy, if it has one. Node itself trusts `NODE_EXTRA_CA_CERTS`. */
export const request = async (url: URL, options: RequestOptions, env: Environment): Promise<ClientRequest> => {
  const proxy = proxyFor(url, env)
  const agent = proxy === undefined ? undefined : new (await import("https-proxy-agent")).HttpsProxyAgent(proxy)
  const send = url.protocol === "https:" ? (await import("node:https")).request : http
  return send(url, { ...options, agent })
}
