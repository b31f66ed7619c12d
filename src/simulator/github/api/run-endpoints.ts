import { Either } from "effect"
import { allRuns, type Model } from "../model.ts"
import type { JobState, RunState } from "../run-state.ts"
import {
  type Endpoints,
  found,
  type Incoming,
  notFound,
  ownWorkflow,
  pageNumber,
  pageOf,
  permit,
  refusal,
  reply,
} from "./endpoint.ts"
import { logLink } from "./job-logs.ts"
import { jobJson, matchingPulls, runJson, runStatus, shownTitle, stepsJson } from "./run-json.ts"

const runOf = (incoming: Incoming) => {
  const [{ runs, ciRuns }, id] = [incoming.model, Number(incoming.params.run)]
  return Either.andThen(permit(incoming, "actions", "read"), found(runs.get(id) ?? ciRuns.get(id)))
}

const jobOf = (incoming: Incoming) => {
  const jobs = allRuns(incoming.model).flatMap((run) => run.jobs)
  return Either.andThen(
    permit(incoming, "actions", "read"),
    found(jobs.find(({ id }) => id === Number(incoming.params.job))),
  )
}

/** All that can change in a run's record, which is far cheaper to hash than the record. */
const versionOf = (model: Model, run: RunState) => [
  [run.id, run.attempt, run.updatedAt, runStatus(run), run.conclusion, shownTitle(model, run)],
  matchingPulls(model, run).map(({ pull }) => pull.head),
]

const second = (run: RunState) => Math.floor(run.createdAt / 1000)

const filters = ["actor", "branch", "check_suite_id", "created", "event", "head_sha", "status"]

const isListed = (model: Model, job: JobState) => {
  if (model.faults.hidesWaitingJobs && job.startedAt === undefined && job.conclusion !== "skipped") return false
  return job.listedAt <= model.now() || job.run.conclusion !== undefined || job.attempt < job.run.attempt
}

const runListing = (incoming: Incoming, known: Array<RunState>) => {
  const { model } = incoming
  // Newest first, but the runs of one second are not in the order of their ids.
  const newest = known.sort((a, b) => second(b) - second(a) || a.id - b.id)
  const runs = model.faults.listing?.(newest, pageNumber(incoming), incoming.query.has("head_sha")) ?? newest
  const { rows, headers } = pageOf(incoming, runs)
  return {
    status: 200,
    json: () => ({ total_count: runs.length, workflow_runs: rows.map((run) => runJson(model, run)) }),
    version: [runs.length, rows.map((run) => versionOf(model, run))],
    headers,
  }
}

export const runEndpoints: Endpoints = {
  "GET /actions/runs/{run}": (incoming) =>
    Either.map(runOf(incoming), (run) => ({
      status: 200,
      json: () => runJson(incoming.model, run),
      version: versionOf(incoming.model, run),
    })),

  "POST /actions/runs/{run}/cancel": (incoming) =>
    Either.map(Either.all([permit(incoming, "actions", "write"), runOf(incoming)]), ([, run]) => {
      if (run.conclusion !== undefined) return refusal(409, "Cannot cancel a workflow run that is completed.")
      incoming.model.cancelRun?.(run)
      return reply(202, {})
    }),

  "GET /actions/workflows/{workflow}/runs": (incoming) =>
    Either.map(Either.all([permit(incoming, "actions", "read"), ownWorkflow(incoming)]), () =>
      // A filtered listing comes from a search index that may be empty at any time. Here it always is.
      runListing(incoming, filters.some((name) => incoming.query.has(name)) ? [] : [...incoming.model.runs.values()]),
    ),

  // The only way to a head's CI under `actions: read`, so here the index does answer for `head_sha`.
  "GET /actions/runs": (incoming) =>
    Either.map(permit(incoming, "actions", "read"), () => {
      const { model, query } = incoming
      const known = filters.some((name) => name !== "head_sha" && query.has(name)) ? [] : allRuns(model)
      return runListing(
        incoming,
        known.filter(({ head }) => head.sha === (query.get("head_sha") ?? head.sha)),
      )
    }),

  "GET /actions/jobs/{job}": (incoming) =>
    Either.map(jobOf(incoming), (job) => reply(200, jobJson(incoming.model, job))),

  // Only a job that ran to its end has a log.
  "GET /actions/jobs/{job}/logs": (incoming) =>
    Either.map(jobOf(incoming), (job) =>
      job.startedAt === undefined || job.completedAt === undefined
        ? notFound
        : { ...reply(302, undefined), headers: { location: logLink(incoming.model, job) } },
    ),

  "GET /actions/runs/{run}/jobs": (incoming) =>
    Either.map(runOf(incoming), (run) => {
      const { model, query } = incoming
      const all = query.get("filter") === "all"
      const jobs = run.jobs.filter((job) => (all || job.attempt === run.attempt) && isListed(model, job))
      const { rows, headers } = pageOf(incoming, jobs)
      return {
        status: 200,
        json: () => ({ total_count: jobs.length, jobs: rows.map((job) => jobJson(model, job)) }),
        version: [
          shownTitle(model, run),
          jobs.map((job) => [job.id, job.startedAt, job.conclusion, stepsJson(model, job).length]),
        ],
        headers,
      }
    }),
}
