import { Either, Predicate } from "effect"
import type { Finding } from "./finding.ts"
import { type Stage, writes } from "./harness.ts"
import { parseYaml } from "./settings-file.ts"
import { concurrencyGroup, renderWorkflow, runName, slackMinutes, targetPolicy, workflowPath } from "./workflow.ts"

/** A value deep in a parsed file, which its owner may have given any shape. */
const at = (value: unknown, ...keys: ReadonlyArray<string>): unknown =>
  keys.reduce((inner, key) => (Predicate.isRecord(inner) ? inner[key] : undefined), value)

const list = (value: unknown): ReadonlyArray<unknown> => (value === undefined ? [] : [value].flat())
const squeezed = (value: unknown) => (typeof value === "string" ? value.replace(/\s+/g, "") : "")

const fault = (broken: boolean, text: string): ReadonlyArray<Finding> =>
  broken ? [{ subject: "workflow", level: "fault", text }] : []
const warning = (doubtful: boolean, text: string): ReadonlyArray<Finding> =>
  doubtful ? [{ subject: "workflow", level: "warning", text }] : []

/** The workflow as we ship it is the measure of an edited one. */
const shipped = () => Either.getOrUndefined(parseYaml({ path: workflowPath, text: renderWorkflow() }))

/** The activity types that GitHub assumes when a workflow lists none. For other events it assumes all. */
const assumedForPulls = ["opened", "synchronize", "reopened"]

const events = (workflow: unknown, stages: ReadonlyArray<Stage>) => {
  const on = at(workflow, "on")
  const listens = (event: string) => (Predicate.isRecord(on) ? event in on : list(on).includes(event))
  const hears = (name: string) => {
    const [kind = "", type = ""] = name.split(".")
    const event = kind === "pull_request" && !listens(kind) ? "pull_request_target" : kind
    const types = at(on, event, "types") ?? (kind === "pull_request" ? assumedForPulls : type)
    return listens(event) && list(types).includes(type)
  }
  const needed = stages.flatMap(({ events, labels, items }) => [
    ...events,
    ...(labels.length > 0 ? items.map((kind) => (kind === "pull" ? "pull_request.labeled" : "issues.labeled")) : []),
  ])
  const missed = [...new Set(["issue_comment.created", ...needed])].filter((name) => !hears(name))
  return [
    ...fault(missed.length > 0, `It does not listen to ${missed.join(", ")}. Add that under \`on\`.`),
    ...fault(
      listens("pull_request") && listens("pull_request_target"),
      "It listens to pull_request and pull_request_target, so each pull request is routed twice. Keep one.",
    ),
    ...warning(listens("pull_request_target"), targetPolicy),
  ]
}

const levels = ["none", "read", "write"]

const permissions = (workflow: unknown, id: string, needed: unknown) => {
  const given = at(workflow, "jobs", id, "permissions") ?? at(workflow, "permissions")
  const level = (scope: string) => (typeof given === "string" ? given.replace("-all", "") : at(given, scope))
  const missing = Object.entries(Predicate.isRecord(needed) ? needed : {})
    .filter(([scope, least]) => levels.indexOf(String(level(scope))) < levels.indexOf(String(least)))
    .map(([scope, least]) => `${scope}: ${String(least)}`)
  return [
    ...fault(missing.length > 0, `Job ${id} lacks a permission. Give it ${missing.join(", ")}.`),
    ...fault(
      at(needed, "contents") === "read" && level("contents") === "write",
      `Job ${id} may push, and has no need to. Give it contents: read.`,
    ),
  ]
}

const steps = (job: unknown) => list(at(job, "steps"))
const checkoutOf = (job: unknown) =>
  at(
    steps(job).find((step) => squeezed(at(step, "uses")).startsWith("actions/checkout@")),
    "with",
  )

/** What holds for all three jobs. */
const common = (workflow: unknown, id: string, model: unknown, needs: unknown) => {
  const job = at(workflow, "jobs", id)
  const [ref, name] = [at(checkoutOf(model), "ref"), at(model, "name")]
  return [
    ...fault(
      squeezed(at(job, "name")) !== squeezed(name),
      `A running stage finds job ${id} by its name. Set \`name: ${String(name)}\`.`,
    ),
    ...permissions(workflow, id, needs),
    ...fault(
      squeezed(at(checkoutOf(job), "ref")) !== squeezed(ref),
      `Job ${id} could take Flightsteer from a pull request. Set the checkout's \`ref: ${String(ref)}\`.`,
    ),
    ...fault(
      String(at(checkoutOf(job), "persist-credentials")) !== "false",
      `Job ${id} leaves its token on disk. Set the checkout's \`persist-credentials: false\`.`,
    ),
  ]
}

const stageJob = (workflow: unknown, id: string, model: unknown, stages: ReadonlyArray<Stage>) => {
  const job = at(workflow, "jobs", id)
  const group = at(job, "concurrency", "group") ?? at(job, "concurrency")
  const minutes = Math.max(...stages.map((stage) => stage.timeoutMinutes)) + slackMinutes
  const needs = Object.assign({}, at(model, "permissions"), stages.some((s) => s.provider) && { "id-token": "write" })
  return [
    ...common(workflow, id, model, needs),
    ...fault(
      !["matrix.stage", "issue.number", "pull_request.number"].every((part) => squeezed(group).includes(part)),
      `Job ${id} needs a concurrency group for each stage and item. Set \`group: ${concurrencyGroup}\`.`,
    ),
    ...fault(
      (at(job, "concurrency", "cancel-in-progress") ?? false) !== false,
      `An update would cancel job ${id} and not steer it. Set \`cancel-in-progress: false\`.`,
    ),
    ...fault(
      at(job, "strategy", "fail-fast") !== false,
      `In job ${id}, one stage's failure would cancel the others. Set \`fail-fast: false\`.`,
    ),
    ...warning(
      Number(at(job, "timeout-minutes")) < minutes,
      `GitHub may end job ${id} before its stage does. Set \`timeout-minutes: ${minutes}\` or more.`,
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

/** What in an edited workflow would break steering, lose a request or give a job too much. */
export const checkWorkflow = (text: string, stages: ReadonlyArray<Stage>): ReadonlyArray<Finding> => {
  const parsed = parseYaml({ path: workflowPath, text })
  if (Either.isLeft(parsed)) return fault(true, parsed.left.message)
  const [workflow, models] = [parsed.right, at(shipped(), "jobs")]
  const job = (id: string, needed: boolean, check: (model: unknown) => ReadonlyArray<Finding>) => {
    if (at(workflow, "jobs", id) !== undefined) return needed ? check(at(models, id)) : []
    return fault(
      needed,
      `It has no job ${id}. Restore it, or write the workflow anew with \`flightsteer init --force\`.`,
    )
  }
  const served = { reading: stages.filter((stage) => !writes(stage)), writing: stages.filter(writes) }
  return [
    ...fault(
      squeezed(at(workflow, "run-name")) !== squeezed(runName),
      `A running stage cannot find later runs by their titles. Set \`run-name: "${runName}"\`, with the quotes.`,
    ),
    ...fault(
      at(workflow, "concurrency") !== undefined,
      "A concurrency group on the whole workflow keeps Route from running beside a stage. Remove it.",
    ),
    ...events(workflow, stages),
    ...job("route", true, (model) => [
      ...common(workflow, "route", model, at(model, "permissions")),
      ...fault(
        at(workflow, "jobs", "route", "concurrency") !== undefined,
        "A concurrency group on Route lets one event evict another before it is authorized. Remove it.",
      ),
    ]),
    ...Object.entries(served).flatMap(([id, own]) =>
      job(id, own.length > 0, (model) => stageJob(workflow, id, model, own)),
    ),
    ...runners(workflow),
  ]
}
