import { Either, Schema } from "effect"

export class ItemUrlError extends Schema.TaggedError<ItemUrlError>()("ItemUrlError", { message: Schema.String }) {}

export interface Place {
  /** In lower case, with its port if it has one. */
  readonly host: string
  /** `owner/name`. */
  readonly repository: string
}

/** An item as a person named it. The parts that are absent come from the clone that they stand in. */
export interface ItemName extends Partial<Place> {
  readonly number: number
}

export const publicHost = "github.com"

const longest = 2048

const repository = String.raw`([\w-][\w.-]*/(?!\.\.?(?:[/#]|$))[\w.-]+?)`
const number = String.raw`([1-9]\d{0,8})`

const short = new RegExp(`^(?:${repository}#|#)?${number}$`)
const itemPath = new RegExp(String.raw`^/${repository}/(?:pulls?|issues)/${number}(?:$|/|\.diff$|\.patch$)`, "i")
const remotePath = new RegExp(String.raw`^/${repository}(?:\.git)?/?$`)

const hostOf = (host: string) => host.toLowerCase().replace(/^(?:www|ssh)\.(?=github\.com$)/, "")

const refuse = (message: string) => Either.left(new ItemUrlError({ message }))

/** Reads a URL as people paste it: from any tab, with an anchor, in brackets, or without its scheme. */
export const parseItemUrl = (pasted: string): Either.Either<ItemName, ItemUrlError> => {
  // The text is not repeated in a message: it may hold a password.
  const unreadable = refuse('That is not a pull request or an issue. Give its URL, owner/repo#12, or "#12" in a clone.')
  if (pasted.length > longest) return unreadable
  const text = pasted.trim().replace(/^[<(]+|[>).,]+$/g, "")

  const [, named, digits] = short.exec(text) ?? []
  if (digits !== undefined) return Either.right({ repository: named, number: Number(digits) })

  const address = /^[a-z]+:\/\//i.test(text) ? text : `https://${text}`
  if (!/^https?:\/\/[^/]/i.test(address) || !URL.canParse(address)) return unreadable
  const { host, pathname } = new URL(address)
  const [, found, item] = itemPath.exec(pathname) ?? []
  if (/(?:^|\.)gitlab\./.test(host) || (item === undefined && /\/(?:-\/\w+|merge_requests)\/\d/.test(pathname))) {
    return refuse("GitLab is not supported. Give a pull request or an issue on GitHub.")
  }
  return item === undefined ? unreadable : Either.right({ host: hostOf(host), repository: found, number: Number(item) })
}

/** Where a git remote points, in any of git's spellings. The port of an SSH address is not the site's. */
export const parseRemote = (remote: string): Place | undefined => {
  const address = remote.includes("://") ? remote : `ssh://${remote.replace(/:\/?/, "/")}`
  if (!URL.canParse(address)) return undefined
  const url = new URL(address)
  const host = url.protocol.startsWith("http") ? url.host : url.hostname
  const found = remotePath.exec(url.pathname)?.[1]
  return found === undefined || !/^\w/.test(host) ? undefined : { host: hostOf(host), repository: found }
}

/** Reads `owner/name`, or a repository's address. */
export const parseRepository = (text: string): (Pick<Place, "repository"> & Partial<Place>) | undefined => {
  const repository = remotePath.exec(`/${text}`)?.[1]
  return repository === undefined ? parseRemote(text) : { repository }
}

/** Enterprise Cloud with data residency has an API host of its own, as github.com does. */
export const isCloud = (host: string): boolean => host === publicHost || host.endsWith(".ghe.com")

export const apiUrlOf = (host: string): string => (isCloud(host) ? `https://api.${host}` : `https://${host}/api/v3`)

/** The site that an API belongs to, if its address tells. A proxy's or a mock's does not. */
export const hostOfApi = (apiUrl: string): string | undefined => {
  const [, cloud, server] =
    /^https:\/\/(?:api\.(github\.com|[^/]+\.ghe\.com)|([^/]+)\/api\/v3)\/*$/.exec(apiUrl.toLowerCase()) ?? []
  return cloud ?? server
}
