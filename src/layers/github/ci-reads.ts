import { Array as Arr, Effect, Schema } from "effect"
import { maybe } from "../../domain/github/maybe.ts"
import { parseRunName } from "../../domain/github/provenance.ts"
import { workflowPath } from "../../domain/github/workflow.ts"
import type { Check, PostedStatus } from "../../domain/item/checks.ts"
import type { Forge } from "../../services/forge.ts"
import { conditionalReader, get, pages } from "./conditional.ts"
import { readAs, Time } from "./decoded.ts"
import { body, type GitHubSettings, type Transport } from "./transport.ts"

/** Each run whose jobs are listed costs a request. The others are given as one check each. */
const mostRunsOpened = 4

const Progress = { id: Schema.Number, name: maybe(Schema.String), conclusion: maybe(Schema.String) }

const Run = Schema.suspend(() =>
  Schema.Struct({
    ...Progress,
    workflow_id: Schema.Number,
    event: Schema.String,
    path: maybe(Schema.String),
    display_title: maybe(Schema.String),
  }),
)
const Runs = Schema.suspend(() =>
  readAs(Schema.Struct({ workflow_runs: Schema.Array(Run) }), (page) => page.workflow_runs),
)
const Jobs = Schema.suspend(() =>
  readAs(Schema.Struct({ jobs: Schema.Array(Schema.Struct(Progress)) }), (page) => page.jobs),
)

const Status = Schema.Struct({
  context: Schema.String,
  state: Schema.Literal("pending", "success", "failure", "error"),
  description: maybe(Schema.String),
  created_at: Time,
})
const Statuses = Schema.suspend(() =>
  readAs(Schema.Struct({ statuses: Schema.Array(Status) }), ({ statuses }) =>
    statuses.map(({ created_at: at, description = "", ...status }): PostedStatus => ({ ...status, description, at })),
  ),
)

/** What was skipped, or waits for approval, has no state worth telling. */
const states: Readonly<Record<string, Check["state"]>> = {
  running: "running",
  success: "passed",
  cancelled: "cancelled",
  failure: "failed",
  timed_out: "failed",
  startup_failure: "failed",
}

const stateOf = ({ conclusion = "running" }: { readonly conclusion?: string | undefined }) => states[conclusion]

const isOurs = ({ path, display_title = "" }: typeof Run.Type) =>
  path === workflowPath || parseRunName(display_title) !== undefined

/** `actions: read` is enough for all but the statuses. The Checks API would need a permission of its own. */
export const ciReads = (transport: Transport, settings: GitHubSettings) => {
  const reader = <A, I>(schema: Schema.Schema<A, I>) =>
    conditionalReader(transport, settings.conditional ?? true, schema)
  const [runs, jobs, statuses] = [reader(Runs), reader(Jobs), reader(Statuses)]
  const twoPages = (_: unknown, page: number) => page < 2

  const checksOf = Effect.fnUntraced(function* (run: typeof Run.Type, open: boolean) {
    const request = get(`list the jobs of run ${run.id}`, "actions: read", "actions/runs/{id}/jobs", { id: run.id })
    const listed = open ? yield* pages(jobs, request, twoPages) : []
    return (listed.length > 0 ? listed : [run]).flatMap((one): ReadonlyArray<Check> => {
      const [state, isJob] = [stateOf(one), one !== run]
      const name = [run.name ?? "A workflow", ...(isJob ? [one.name] : [])].join(" / ")
      return state ? [{ name, state, job: isJob && state === "failed" ? one.id : undefined }] : []
    })
  })

  return {
    workflowChecks: Effect.fnUntraced(function* (sha: string) {
      const request = get("list the head's runs", "actions: read", "actions/runs", { head_sha: sha })
      const newest = Arr.dedupeWith(
        (yield* pages(runs, request, twoPages)).filter((run) => !isOurs(run)).toSorted((a, b) => b.id - a.id),
        (a, b) => a.workflow_id === b.workflow_id && a.event === b.event,
      )
      // A run that is still going may already have a failed job.
      const opened = ["failed", "running"]
        .flatMap((state) => newest.filter((run) => stateOf(run) === state))
        .slice(0, mostRunsOpened)
      return (yield* Effect.forEach(newest, (run) => checksOf(run, opened.includes(run)), { concurrency: 4 })).flat()
    }),

    jobLog: (id) =>
      transport.send(
        { ...get(`read the log of job ${id}`, "actions: read", "actions/jobs/{id}/logs", { id }), text: true },
        body(Schema.String),
      ),

    statuses: (sha) =>
      pages(statuses, get("read the commit's statuses", "statuses: read", "commits/{sha}/status", { sha }), twoPages),
  } satisfies Partial<Forge["Type"]>
}
