import { Context, Effect, type Schema } from "effect"
import type { Run, RunJob } from "../../domain/github/run.ts"
import type { ForgeError } from "../../services/forge.ts"
import { conditionalReader, get, pages } from "./conditional.ts"
import { JobPage, RunPage, RunRecord } from "./rest-records.ts"
import type { GitHubSettings, Transport } from "./transport.ts"

/** How far back to list runs, by their time of creation. */
export interface Reach {
  /** The listing goes back this far, however many pages that takes. */
  readonly must: number
  /** It goes on to here while that takes no more than three pages in all, or one in a busy repository. */
  readonly should: number
}

/** GitHub's records of runs and jobs, from which this layer answers `FollowUps`. */
export class WorkflowRuns extends Context.Tag("flightsteer/WorkflowRuns")<
  WorkflowRuns,
  {
    readonly run: (id: number) => Effect.Effect<Run, ForgeError>
    /** Our own run, if the first page of its workflow's listing has it. That page is then free to read again. */
    readonly listed: (id: number) => Effect.Effect<Run | undefined>
    /** A workflow's runs, by its id or file name, newest first and each once. It may be stale, or empty. */
    readonly runs: (workflow: number | string, reach: Reach) => Effect.Effect<ReadonlyArray<Run>, ForgeError>
    /** The jobs of every attempt. */
    readonly jobs: (runId: number) => Effect.Effect<ReadonlyArray<RunJob>, ForgeError>
    /** Whether so much of a rate limit is spent that requests should be saved. */
    readonly isBusy: Effect.Effect<boolean>
  }
>() {}

/** New entries shift the numbered pages, so one can appear twice. The copy that was read later wins. */
const eachOnce = <A extends { readonly id: number }>(entries: ReadonlyArray<A>) => [
  ...new Map(entries.map((entry) => [entry.id, entry])).values(),
]

const optionalPages = 3

export const workflowRuns = (transport: Transport, settings: GitHubSettings): WorkflowRuns["Type"] => {
  const reader = <A, I>(schema: Schema.Schema<A, I>) =>
    conditionalReader(transport, settings.conditional ?? true, schema)
  const [run, runs, jobs] = [reader(RunRecord), reader(RunPage), reader(JobPage)]
  /** An ETag holds for one URL, so a workflow that was listed by its file's name goes on being listed by that. */
  const names = new Map<number | string, string>()
  const listing = (workflow: number | string) =>
    get("list the workflow's runs", "actions: read", "actions/workflows/{workflow}/runs", {
      workflow: names.get(workflow) ?? workflow,
    })

  return {
    isBusy: transport.limits.isBusy,

    listed: Effect.fnUntraced(function* (id) {
      const { workflow } = settings
      if (workflow === undefined) return undefined
      const newest = yield* Effect.orElseSucceed(
        pages(runs, listing(workflow), () => false),
        () => [],
      )
      for (const { workflowId } of newest) names.set(workflowId, workflow)
      return newest.find((one) => one.id === id)
    }),

    run: (id) =>
      Effect.map(run(get(`read run ${id}`, "actions: read", "actions/runs/{id}", { id })), ({ value }) => value),

    // No filter: filtered listings come from a search index that lags.
    runs: (workflow, { must, should }) =>
      Effect.flatMap(transport.limits.isBusy, (busy) =>
        pages(runs, listing(workflow), (entries, page) => {
          const oldest = Math.min(...entries.map(({ createdAt }) => createdAt))
          return oldest >= must || (oldest >= should && page < optionalPages && !busy)
        }),
      ).pipe(Effect.map((all) => eachOnce(all).toSorted((a, b) => b.createdAt - a.createdAt || b.id - a.id))),

    jobs: (id) =>
      pages(
        jobs,
        get(`list the jobs of run ${id}`, "actions: read", "actions/runs/{id}/jobs", { id, filter: "all" }),
      ).pipe(Effect.map((all) => eachOnce(all).map(({ job }) => job))),
  }
}
