import { Effect } from "effect"
import type { Item } from "../../domain/item/item.ts"
import { hasRole } from "../../domain/item/role.ts"
import { codeSpan } from "../../domain/text/markdown-line.ts"
import { Forge } from "../../services/forge.ts"
import { Hooks } from "../../services/hooks.ts"
import { CurrentJob } from "../job/current-job.ts"
import { OpenCheckout } from "../job/open-checkout.ts"
import { StatusComment } from "../job/status-comment.ts"

/** A fork's branch may hold anyone's commits, whoever opened the pull request. A role that cannot be read is none. */
const isFromStranger = Effect.fnUntraced(function* ({ author, pull }: Item) {
  const { harness } = yield* CurrentJob
  if (pull?.fork) return true
  const role = yield* Effect.orElseSucceed((yield* Forge).role(author), () => "none" as const)
  return !hasRole(role, harness.role)
})

const serversFor = Effect.fnUntraced(function* (item: Item) {
  const { mcpServers } = (yield* CurrentJob).harness
  const withheld = mcpServers.filter(({ strangers }) => !strangers)
  if (withheld.length === 0 || !(yield* isFromStranger(item))) return mcpServers
  const names = withheld.map(({ name }) => codeSpan(name)).join(", ")
  yield* StatusComment.step(`MCP servers left out, because this comes from a fork or from outside the team: ${names}.`)
  return mcpServers.filter(({ strangers }) => strangers)
})

/** Starts the MCP servers that a run on this item may have, and stages the skills. A session gets no others later. */
export const openTeamTools = Effect.fn("openTeamTools")(function* (item: Item) {
  const { startServers, stageSkills } = yield* Hooks
  const servers = yield* serversFor(item)
  const mcpServers = startServers && servers.length > 0 ? yield* startServers(servers) : []
  return {
    mcpServers,
    /** What the CLI must be able to reach for them. */
    hosts: mcpServers.map(({ url }) => new URL(url).host),
    skills: stageSkills ? yield* stageSkills((yield* OpenCheckout).folders.inputs) : [],
  }
})
