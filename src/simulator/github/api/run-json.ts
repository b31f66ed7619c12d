/** Runs and jobs, as REST spells them. */
import { isPull, type PullItem } from "../item-state.ts"
import { type Model, repositoryId } from "../model.ts"
import { type JobState, type RunState, wasEvicted } from "../run-state.ts"
import { linksBelow, repositoryJson, repositoryUrl, timestamp, timestampOrNull, userJson } from "./repository-json.ts"

export const shownTitle = (model: Model, run: RunState): string =>
  model.now() < run.titledAt ? run.defaultTitle : run.title

/** The open pull requests with the run's head branch, whatever started it. A fork's never show. */
export const matchingPulls = (model: Model, run: RunState): ReadonlyArray<PullItem> =>
  run.head.fork
    ? []
    : [...model.items.values()]
        .filter(isPull)
        .filter(({ pull, closedAt }) => closedAt === undefined && !pull.fork && pull.branch === run.head.branch)

export const runStatus = (run: RunState): string => {
  if (run.conclusion !== undefined) return "completed"
  return run.jobs.some((job) => job.startedAt !== undefined && job.conclusion === undefined) ? "in_progress" : "queued"
}

export const runUrl = (model: Model, run: RunState) => `${repositoryUrl(model)}/actions/runs/${run.id}`

export const runPage = (model: Model, run: RunState) => `${model.serverUrl}/${model.name}/actions/runs/${run.id}`

export const runJson = (model: Model, run: RunState) => {
  const repo = { id: repositoryId, url: repositoryUrl(model), name: model.name.split("/")[1] }
  return {
    id: run.id,
    node_id: `WFR_${run.id}`,
    name: run.workflow.name ?? shownTitle(model, run),
    display_title: shownTitle(model, run),
    check_suite_id: run.id,
    run_number: run.number,
    run_attempt: run.attempt,
    event: run.event,
    status: runStatus(run),
    conclusion: run.conclusion ?? null,
    workflow_id: run.workflow.id,
    path: run.workflow.path,
    referenced_workflows: [],
    head_branch: run.head.branch,
    head_sha: run.head.sha,
    head_commit: null,
    pull_requests: matchingPulls(model, run).map(({ id, number, pull }) => ({
      id,
      number,
      url: `${repo.url}/pulls/${number}`,
      head: { ref: pull.branch, sha: pull.head, repo },
      base: { ref: pull.base, sha: pull.start, repo },
    })),
    created_at: timestamp(run.createdAt),
    updated_at: timestamp(run.updatedAt),
    run_started_at: timestamp(run.startedAt),
    actor: userJson(model, run.cause.by.login),
    triggering_actor: userJson(model, run.triggeredBy),
    url: runUrl(model, run),
    html_url: runPage(model, run),
    ...linksBelow(runUrl(model, run), "jobs logs check_suite cancel rerun artifacts workflow"),
    repository: repositoryJson(model),
    head_repository: repositoryJson(model, run.head.fork ? run.cause.item.author : undefined),
  }
}

const stepNames = ["Set up job", "Check out", "Run", "Post Check out", "Complete job"]
const stepMillis = 3000

/** A running job shows its steps' progress, so its record changes long before it ends. A finished one may show none. */
export const stepsJson = (model: Model, { startedAt, conclusion }: JobState) => {
  if (startedAt === undefined || conclusion !== undefined) return []
  const current = Math.min(Math.floor((model.now() - startedAt) / stepMillis), stepNames.length - 1)
  return stepNames.slice(0, current + 1).map((name, index) => ({
    name,
    number: index + 1,
    ...(index < current ? { status: "completed", conclusion: "success" } : { status: "in_progress", conclusion: null }),
  }))
}

/** A job that never got a runner has a `started_at` all the same. */
export const jobJson = (model: Model, job: JobState) => {
  const ran = job.startedAt !== undefined || (model.faults.namesEvictedRunner === true && wasEvicted(job))
  return {
    id: job.id,
    node_id: `CR_${job.id}`,
    run_id: job.run.id,
    run_attempt: job.attempt,
    run_url: runUrl(model, job.run),
    url: `${repositoryUrl(model)}/actions/jobs/${job.id}`,
    html_url: `${runPage(model, job.run)}/job/${job.id}`,
    check_run_url: `${repositoryUrl(model)}/check-runs/${job.id}`,
    workflow_name: job.run.workflow.name ?? shownTitle(model, job.run),
    head_branch: job.run.head.branch,
    head_sha: job.run.head.sha,
    name: job.name,
    status: job.conclusion !== undefined ? "completed" : ran ? "in_progress" : "pending",
    conclusion: job.conclusion ?? null,
    created_at: timestamp(job.createdAt),
    started_at: timestamp(job.startedAt ?? job.createdAt),
    completed_at: timestampOrNull(job.completedAt),
    steps: stepsJson(model, job),
    labels: ["ubuntu-latest"],
    runner_id: ran ? job.id : null,
    runner_name: ran ? `GitHub Actions ${job.id}` : null,
    runner_group_id: ran ? 0 : null,
    runner_group_name: ran ? "GitHub Actions" : null,
  }
}

/** A job's check run has the job's id. Its output says nothing: what failed is only in the log. */
export const checkRunJson = (model: Model, job: JobState) => {
  const {
    id,
    node_id,
    name,
    head_sha,
    status,
    conclusion,
    started_at,
    completed_at,
    html_url,
    check_run_url: url,
  } = jobJson(model, job)
  const app = { id: 15368, node_id: "A_15368", slug: "github-actions", name: "GitHub Actions", description: null }
  return {
    ...{ id, node_id, name, head_sha, status, conclusion, started_at, completed_at, html_url, url },
    details_url: html_url,
    external_id: String(id),
    check_suite: { id: job.run.id },
    output: { title: null, summary: null, text: null, annotations_count: 0, annotations_url: `${url}/annotations` },
    app: {
      ...{ ...app, owner: userJson(model, "github"), permissions: {}, events: [] },
      ...{ external_url: model.serverUrl, html_url: `${model.serverUrl}/apps/${app.slug}` },
      ...{ created_at: timestamp(0), updated_at: timestamp(0) },
    },
    pull_requests: runJson(model, job.run).pull_requests,
  }
}
