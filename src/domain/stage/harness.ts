import type { ItemKind } from "../item/item.ts"
import type { Job } from "../item/job.ts"
import type { Role } from "../item/role.ts"
import type { McpServer } from "./mcp-server.ts"
import type { ModelServer } from "./model-server.ts"
import { capabilitiesOf, type PublicationKind } from "./publication-kinds.ts"

/** In USD for a million tokens. Cached ones cost as much as other input, unless it says otherwise. */
export interface Price {
  readonly input: number
  readonly output: number
  readonly cache_read?: number
  readonly cache_write?: number
}

/** One stage, with every default filled in and every file that it names read. */
export interface Harness {
  readonly stage: string
  /** The word that requests it, such as `/fs-review`. */
  readonly command: string
  /** Other words that request it, in lower case. */
  readonly aliases: ReadonlyArray<string>
  /** Whether a reply to one of its findings is a request. */
  readonly replies: boolean
  /** Whether it sets a commit status, if it does not commit. */
  readonly commitStatus: boolean
  readonly items: ReadonlyArray<ItemKind>
  /** The least role that may start, steer or stop it. */
  readonly role: Role
  /** Events that start it unasked, such as `pull_request.synchronize`. */
  readonly events: ReadonlyArray<string>
  /** Labels that start it when they are added. */
  readonly labels: ReadonlyArray<string>
  /** Patterns as in `.gitignore`. If there are any, a pull request that changes no such file starts no agent unasked. */
  readonly paths: ReadonlyArray<string>
  /** How the result is published. A stage that commits is a writing stage; the others cannot change the checkout. */
  readonly publish: PublicationKind
  readonly prompt: string
  /** The JSON Schema of the result. */
  readonly schema: object
  /** The schema's path, if it is the repository's own. */
  readonly ownSchema?: string | undefined
  /** Changes whenever the prompt, the schema or a setting that shapes the result does. */
  readonly digest: string
  readonly slug: string
  readonly agent: {
    readonly runtime: string
    readonly mode: string | undefined
    readonly model: string | undefined
    readonly effort: "low" | "medium" | "high" | "xhigh" | "max" | undefined
    readonly version: string | undefined
    readonly binary: string | undefined
    readonly args?: ReadonlyArray<string> | undefined
  }
  readonly mcpServers: ReadonlyArray<McpServer>
  /** Folders, from `.flightsteer/`. */
  readonly skills: ReadonlyArray<string>
  readonly provider: "vertex" | "bedrock" | undefined
  readonly server: ModelServer
  /** By model. They come before the built-in table. */
  readonly prices: Readonly<Record<string, Price>>
  readonly sandbox: {
    readonly kind: "bubblewrap" | "container" | "openshell" | "host"
    readonly image: string | undefined
    /** Hosts that the agent may reach, beyond the defaults. */
    readonly hosts: ReadonlyArray<string>
  }
  /** Shell commands that run in the sandbox before the agent, and the time that they have together. */
  readonly setup: { readonly commands: ReadonlyArray<string>; readonly timeoutMinutes: number }
  readonly timeoutMinutes: number
  readonly stallMinutes: number
  readonly steer: { readonly enabled: boolean; readonly maxSteers: number; readonly pollIntervalSeconds: number }
  readonly warmStart: boolean
  /** Another model or effort for a warm pass over a push of so many lines at most. */
  readonly smallPush?: (Pick<Harness["agent"], "model" | "effort"> & { readonly maxLines: number }) | undefined
  /** The token caps apply where no price is known. */
  readonly budget: {
    readonly runUsd: number
    readonly runTokens: number
    readonly itemUsd: number
    readonly itemTokens: number
  }
  /** Patterns of files to leave out of the staged diff, as in `.gitignore`. */
  readonly omit: ReadonlyArray<string>
  /** Hosts that a result may link to, besides this repository. */
  readonly linkHosts: ReadonlyArray<string>
  readonly review: {
    readonly failOn: "critical" | "high" | "medium" | "low" | "info" | "never"
    readonly approve: boolean
    readonly block: boolean
    readonly maxInlineComments: number
  }
  /** Whether a commit may change `.github/` and `.flightsteer/`. */
  readonly allowProtectedPaths: boolean
  /** A script's path is relative to `.flightsteer/`. */
  readonly preScript: string | undefined
  readonly postScript: string | undefined
  readonly validation: { readonly script: string | undefined; readonly maxIterations: number }
  /** Values still hold their `${VAR}` references. */
  readonly env: {
    readonly runner: Readonly<Record<string, string>>
    readonly sandbox: Readonly<Record<string, string>>
  }
  readonly hostFiles: ReadonlyArray<{
    readonly src: string
    readonly dest: string
    readonly expand: boolean
    readonly optional: boolean
  }>
}

/** The job that we are, and its stage. */
export interface StageJob {
  readonly harness: Harness
  readonly job: Job
  /** The names of all stages. */
  readonly stages: ReadonlyArray<string>
  /** The stages that may follow a push of ours: those that do not push themselves. */
  readonly followers?: ReadonlyArray<Pick<Harness, "command" | "events">>
  /** The command that has findings fixed, if that stage is on. */
  readonly fixCommand?: string | undefined
}

/** A `${NAME}` in a value of `env` or `host_files`. */
export const variableReference = /\$\{([A-Za-z_]\w*)\}/g

export const canCommit = (harness: Pick<Harness, "publish">): boolean => capabilitiesOf(harness).canCommit

export const hasFindings = (harness: Pick<Harness, "publish">): boolean => capabilitiesOf(harness).hasFindings

export const aliasesOf = (stages: ReadonlyArray<Harness>): ReadonlyArray<string> =>
  stages.flatMap(({ aliases }) => aliases)

export const setsStatus = (harness: Harness): boolean => harness.commitStatus && !canCommit(harness)

/** Whether an event or a label starts the stage, and not only a command. */
export const isAutomatic = ({ events, labels }: Pick<Harness, "events" | "labels">): boolean =>
  events.length + labels.length > 0
