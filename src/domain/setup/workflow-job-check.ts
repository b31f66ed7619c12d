import { Predicate } from "effect"
import { concurrencyGroup } from "../github/workflow.ts"
import type { Harness } from "../stage/harness.ts"
import { slackMinutes } from "../stage/job-time.ts"
import { generalKeyVariable } from "../stage/model-server.ts"
import { at, fault, list, squeezed, warning } from "./workflow-reading.ts"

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

const checkout = (workflow: unknown, id: string, model: unknown) => {
  const [given, ref] = [checkoutOf(at(workflow, "jobs", id)), at(checkoutOf(model), "ref")]
  return [
    ...fault(
      squeezed(at(given, "ref")) !== squeezed(ref),
      `Job ${id} could take Flightsteer from a pull request. Set the checkout's \`ref: ${String(ref)}\`.`,
    ),
    ...fault(
      String(at(given, "persist-credentials")) !== "false",
      `Job ${id} leaves its token on disk. Set the checkout's \`persist-credentials: false\`.`,
    ),
  ]
}

/** What holds for Route and the stage jobs. `model` is the same job as we ship it. */
const common = (workflow: unknown, id: string, model: unknown, needs: unknown) => {
  const job = at(workflow, "jobs", id)
  const name = at(model, "name")
  return [
    ...fault(
      squeezed(at(job, "name")) !== squeezed(name),
      `A running stage finds job ${id} by its name. Set \`name: ${String(name)}\`.`,
    ),
    ...permissions(workflow, id, needs),
    ...checkout(workflow, id, model),
  ]
}

/** The secrets that these stages cannot work without, and that a workflow of 0.1.0 does not pass. */
const secrets = (workflow: unknown, id: string, stages: ReadonlyArray<Harness>) => {
  const job = at(workflow, "jobs", id)
  const lacks = (name: string) => [workflow, job, ...steps(job)].every((part) => at(part, "env", name) === undefined)
  const add = (name: string) => `Add \`${name}: \${{ secrets.${name} }}\` to the env of its step "Run the stage".`
  return [
    ...fault(
      stages.some(({ provider }) => provider) && lacks("FLIGHTSTEER_SIGNING_KEY"),
      `Job ${id} cannot sign receipts, so it starts no agent. ${add("FLIGHTSTEER_SIGNING_KEY")}`,
    ),
    ...warning(
      stages.some(({ server }) => server.baseUrl) && lacks(generalKeyVariable),
      `Job ${id} has no key for base_url. ${add(generalKeyVariable)}`,
    ),
  ]
}

export const checkStageJob = (workflow: unknown, id: string, model: unknown, stages: ReadonlyArray<Harness>) => {
  const job = at(workflow, "jobs", id)
  const group = at(job, "concurrency", "group") ?? at(job, "concurrency")
  const minutes = Math.max(...stages.map((stage) => stage.timeoutMinutes)) + slackMinutes
  const needs = Object.assign(
    {},
    at(model, "permissions"),
    { actions: "read" },
    stages.some((s) => s.provider) && { "id-token": "write" },
  )
  return [
    ...common(workflow, id, model, needs),
    ...secrets(workflow, id, stages),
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

/** A workflow works without this job. */
export const checkResolveJob = (workflow: unknown, model: unknown) =>
  at(workflow, "jobs", "resolve") === undefined || at(workflow, "jobs", "reading", "outputs", "resolve") === undefined
    ? warning(
        true,
        "The threads of fixed findings stay open. Add the job resolve and the output that starts it, as `flightsteer init --force` writes them.",
      )
    : [...permissions(workflow, "resolve", at(model, "permissions")), ...checkout(workflow, "resolve", model)]

export const checkRouteJob = (workflow: unknown, model: unknown) => [
  ...common(workflow, "route", model, Object.assign({}, at(model, "permissions"), { statuses: undefined })),
  ...warning(
    permissions(workflow, "route", { statuses: "write" }).length > 0,
    "Route cannot set a status under the skip label or in a merge queue, or withdraw one when the base changes. Give it statuses: write.",
  ),
  ...fault(
    at(workflow, "jobs", "route", "concurrency") !== undefined,
    "A concurrency group on Route lets one event evict another before it is authorized. Remove it.",
  ),
]
