import { Either, Predicate } from "effect"
import { renderWorkflow, targetPolicy, workflowPath } from "../github/workflow.ts"
import { canCommit, type Harness, hasFindings } from "../stage/harness.ts"
import { defaultWatchLabel, type Settings } from "../stage/settings.ts"
import { parseYaml } from "../stage/settings-file.ts"
import type { Diagnosis } from "./diagnosis.ts"
import { checkRequests } from "./request-check.ts"
import { checkResolveJob, checkRouteJob, checkStageJob } from "./workflow-job-check.ts"
import { at, dispatchedItem, fault, jobsIn, list, parseWorkflow, squeezed, warning } from "./workflow-reading.ts"

/** The workflow as we ship it is the measure of an edited one. */
const shipped = () => parseWorkflow(renderWorkflow())

/** The activity types that GitHub assumes when a workflow lists none. For other events it assumes all. */
const assumedForPulls = ["opened", "synchronize", "reopened"]

const triggersOf = (workflow: unknown) => {
  const on = at(workflow, "on")
  const listens = (event: string) => (Predicate.isRecord(on) ? event in on : list(on).includes(event))
  const hears = (name: string) => {
    const [kind = "", type = ""] = name.split(".")
    const event = kind === "pull_request" && !listens(kind) ? "pull_request_target" : kind
    const types = at(on, event, "types") ?? (kind === "pull_request" ? assumedForPulls : type)
    return listens(event) && list(types).includes(type)
  }
  return { listens, hears }
}

const events = (workflow: unknown, stages: ReadonlyArray<Harness>) => {
  const { listens, hears } = triggersOf(workflow)
  const needed = stages.flatMap(({ events, labels, items }) => [
    ...events,
    ...(labels.length > 0 ? items.map((kind) => (kind === "pull" ? "pull_request.labeled" : "issues.labeled")) : []),
  ])
  const missed = [...new Set(["issue_comment.created", ...needed])].filter((name) => !hears(name))
  return [
    ...checkRequests(workflow, stages, hears),
    ...fault(missed.length > 0, `It does not listen to ${missed.join(", ")}. Add that under \`on\`.`),
    ...fault(
      listens("pull_request") && listens("pull_request_target"),
      "It listens to pull_request and pull_request_target, so each pull request is routed twice. Keep one.",
    ),
    ...warning(listens("pull_request_target"), targetPolicy),
  ]
}

/** What the settings ask for, and the workflow's events cannot deliver. */
export const checkDelivery = (text: string, settings: Settings): ReadonlyArray<Diagnosis> => {
  const workflow = parseWorkflow(text)
  const { listens, hears } = triggersOf(workflow)
  if (!listens("pull_request") && !listens("pull_request_target")) return []
  const open = settings.stages.filter(({ role }) => role === "triage").flatMap(({ events }) => events)
  const forks = listens("pull_request_target")
  const useTarget = "a fork's run has no secrets under pull_request. Run `flightsteer init --pull-request-target`."
  const strangers = settings.strangersPerDay > 0
  return [
    ...warning(
      strangers && !forks && open.includes("pull_request.opened"),
      `strangers_per_day reaches no pull request from a fork, since ${useTarget}`,
    ),
    ...warning(
      strangers && !open.some((event) => event.endsWith(".opened")),
      "strangers_per_day starts nothing. It needs a stage with role: triage that starts when an item is opened.",
    ),
    ...warning(settings.watchLabel !== defaultWatchLabel && !forks, `watch_label reaches no fork, since ${useTarget}`),
    ...warning(
      settings.bots.includes("dependabot[bot]") && forks,
      "bots lists Dependabot, whose runs have no secrets under pull_request_target. Listen to pull_request, or use a command.",
    ),
    ...warning(
      !listens("merge_group"),
      "A merge queue that requires a stage's status would wait for it forever. Add merge_group under `on`.",
    ),
    ...warning(
      !hears("pull_request.unlabeled"),
      `A head would stay green after ${settings.skipLabel} is removed. Add unlabeled to the pull request's types.`,
    ),
  ]
}

/** A workflow from 0.1.0 works without this, but then no review follows a stage's push. */
const dispatch = (workflow: unknown) => {
  const listens = at(workflow, "on", "workflow_dispatch", "inputs", "item") !== undefined
  const job = (id: string, ...keys: ReadonlyArray<string>) => at(workflow, "jobs", id, ...keys)
  const mayStart = [job("writing", "permissions", "actions"), job("writing", "permissions")].some((level) =>
    /^write/.test(squeezed(level)),
  )
  const named = [at(workflow, "run-name"), job("reading", "concurrency", "group") ?? job("reading", "concurrency")]
  return [
    ...warning(
      !listens || !mayStart,
      "No review follows a stage's push. That takes the workflow_dispatch trigger, and actions: write for job writing, as `flightsteer init --force` writes them.",
    ),
    ...fault(
      listens &&
        named.some(
          (text) => squeezed(text).includes("pull_request.number") && !squeezed(text).includes(dispatchedItem),
        ),
      "A dispatched run is not tied to its pull request. Add `|| inputs.item` to the number in run-name and in the concurrency groups.",
    ),
  ]
}

const runners = (workflow: unknown) => {
  const labels = (id: string) => JSON.stringify(at(workflow, "jobs", id, "runs-on") ?? "")
  const stageRunners = ["reading", "writing"].map(labels)
  return [
    ...warning(
      stageRunners.includes(labels("route")) && !/^"ubuntu-/.test(labels("route")),
      "Route shares its runners with the stages. With a single runner it cannot run beside a stage, so nothing is steered. Give it its own, with `init --route-runs-on`.",
    ),
    ...fault(
      /windows|macos/i.test(stageRunners.join()),
      "The sandbox needs Linux. Run the stage jobs on a Linux runner.",
    ),
  ]
}

const hasQueue = (text: string) => jobsIn(text).some((job) => at(job, "concurrency", "queue") !== undefined)

/** For a repository on a host that is not GitHub's own. */
export const checkQueue = (text: string, host: string): ReadonlyArray<Diagnosis> =>
  warning(
    hasQueue(text),
    `If ${host} is an Enterprise Server, it may refuse the key \`queue\`, and then runs nothing. Remove it with \`flightsteer init --queue single\`.`,
  )

/** For a repository that could have `queue: max`. */
export const checkEviction = (text: string): ReadonlyArray<Diagnosis> =>
  warning(
    !hasQueue(text),
    "A newer job cancels the one that waits, which leaves a cancelled check. Add `queue: max` to both concurrency blocks.",
  )

/** What in an edited workflow would break steering, lose a request or give a job too much. */
export const checkWorkflow = (text: string, stages: ReadonlyArray<Harness>): ReadonlyArray<Diagnosis> => {
  const parsed = parseYaml({ path: workflowPath, text })
  if (Either.isLeft(parsed)) return fault(true, parsed.left.message)
  const [workflow, models] = [parsed.right, at(shipped(), "jobs")]
  const job = (id: string, needed: boolean, check: (model: unknown) => ReadonlyArray<Diagnosis>) => {
    if (at(workflow, "jobs", id) !== undefined) return needed ? check(at(models, id)) : []
    return fault(
      needed,
      `It has no job ${id}. Restore it, or write the workflow anew with \`flightsteer init --force\`.`,
    )
  }
  const served = { reading: stages.filter((stage) => !canCommit(stage)), writing: stages.filter(canCommit) }
  return [
    ...fault(
      at(workflow, "concurrency") !== undefined,
      "A concurrency group on the whole workflow keeps Route from running beside a stage. Remove it.",
    ),
    ...events(workflow, stages),
    ...job("route", true, (model) => checkRouteJob(workflow, model)),
    ...Object.entries(served).flatMap(([id, own]) =>
      job(id, own.length > 0, (model) => checkStageJob(workflow, id, model, own)),
    ),
    ...(served.writing.length > 0 && at(workflow, "jobs", "writing") ? dispatch(workflow) : []),
    ...(stages.some(hasFindings) ? checkResolveJob(workflow, at(models, "resolve")) : []),
    ...runners(workflow),
  ]
}
