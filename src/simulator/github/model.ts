import { workflowPath } from "../../domain/github/workflow.ts"
import type { Role } from "../../domain/item/role.ts"
import type { Repository } from "../repository/repository.ts"
import type { Call, Faults } from "./faults.ts"
import type { Actor, CommentState, ItemEvent, ItemState } from "./item-state.ts"
import type { JobState, RunState } from "./run-state.ts"
import type { Grant } from "./tokens.ts"

export type UserRole = Role | { readonly custom: string; readonly includes: Role }

export interface ModelOptions {
  readonly repository: Repository
  /** `owner/name`. */
  readonly name?: string | undefined
  /** Anyone else is a stranger, with no role. */
  readonly users?: Readonly<Record<string, UserRole>> | undefined
  /** The labels that exist at first. */
  readonly labels?: ReadonlyArray<string> | undefined
  readonly faults?: Faults | undefined
  /**
   * "Allow GitHub Actions to create and approve pull requests", as far as creating goes. It is on unless given. The
   * job token can never approve here.
   */
  readonly actionsMayOpenPulls?: boolean | undefined
}

/** One line of the timeline. */
export interface Happening {
  readonly at: number
  readonly text: string
  readonly item: number
  /** The job that did it, or that it happened to. */
  readonly job?: number | undefined
  readonly event?: ItemEvent
  /** Set on a line that is not GitHub's own knowledge. */
  readonly source?: "agent" | "runner"
}

/** One line of the ledger. A `counted` call used the REST limit; a `free` one was a 304, or refused by a limit. */
export interface LedgerEntry extends Call {
  readonly at: number
  readonly status: number
  readonly cost: "counted" | "free" | "graphql"
  /** Whether a rate limit refused it. */
  readonly limited: boolean
}

export interface StatusState {
  readonly id: number
  readonly sha: string
  readonly context: string
  readonly state: string
  readonly description: string | null
  readonly url: string | null
  readonly by: Actor
  readonly at: number
}

export type DispatchInputs = Readonly<
  Record<string, { readonly required?: boolean; readonly default?: string | number | boolean; readonly type?: string }>
>

/** All that the simulated GitHub knows: one private repository, our workflow, and the records of its CI. */
export const makeModel = (options: ModelOptions, now: () => number) => {
  // Past 2^31, as GitHub's are, so that GraphQL's 32-bit `databaseId` cannot hold them.
  let lastId = 3_000_000_000
  return {
    now,
    nextId: () => ++lastId,
    name: options.name ?? "acme/widgets",
    /** The server replaces it when it listens. The API is below it as on Enterprise Server. */
    serverUrl: "https://github.invalid",
    repository: options.repository,
    faults: options.faults ?? {},
    users: new Map(Object.entries(options.users ?? {}).map(([login, role]) => [login.toLowerCase(), role])),
    labels: new Set(options.labels ?? ["bug", "enhancement", "question"]),
    items: new Map<number, ItemState>(),
    /** The comments that exist. The timeline keeps deleted ones. */
    comments: new Map<number, CommentState>(),
    actionsMayOpenPulls: options.actionsMayOpenPulls ?? true,
    /** Set once a workflow that listens to `workflow_dispatch` is installed. */
    dispatchInputs: undefined as DispatchInputs | undefined,
    /** Set once a workflow is installed. */
    cancelRun: undefined as ((run: RunState) => void) | undefined,
    /** The runs of our workflow. */
    runs: new Map<number, RunState>(),
    ciRuns: new Map<number, RunState>(),
    /** By their paths. */
    logLinks: new Map<string, { readonly job: JobState; readonly until: number }>(),
    statuses: new Array<StatusState>(),
    grants: new Map<string, Grant>(),
    ledger: new Array<LedgerEntry>(),
    timeline: new Array<Happening>(),
    /** Each is told of every new line of the timeline, at once. */
    listeners: new Set<(happening: Happening) => void>(),
  }
}

export type Model = ReturnType<typeof makeModel>

export const repositoryId = 4242
export const workflow = { id: 77, file: "flightsteer.yml", path: workflowPath }
export const ciWorkflow = { id: 78, file: "ci.yml", path: ".github/workflows/ci.yml", name: "CI" }

export const allRuns = (model: Model): Array<RunState> => [...model.runs.values(), ...model.ciRuns.values()]

export const apiUrl = (model: Model): string => `${model.serverUrl}/api/v3`

export const record = (model: Model, line: Omit<Happening, "at">): void => {
  const happening = { at: model.now(), ...line }
  model.timeline.push(happening)
  for (const listener of model.listeners) listener(happening)
}

export const roleOf = (model: Model, login: string): Role => {
  const role = model.users.get(login.toLowerCase()) ?? "none"
  return typeof role === "string" ? role : role.includes
}
