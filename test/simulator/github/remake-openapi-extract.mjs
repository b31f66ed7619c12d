// Remakes openapi.extract.json from GitHub's OpenAPI description, which is too large to be a dependency:
//
//   npm pack @octokit/openapi@24.0.0 && tar xzf octokit-openapi-24.0.0.tgz
//   node test/simulator/github/remake-openapi-extract.mjs package
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"

const operations = [
  "repos/get",
  "repos/get-collaborator-permission-level",
  "repos/create-commit-status",
  "issues/list-for-repo",
  "issues/get",
  "issues/list-comments",
  "issues/get-comment",
  "issues/create-comment",
  "issues/update-comment",
  "issues/list-labels-for-repo",
  "issues/add-labels",
  "issues/remove-label",
  "reactions/create-for-issue-comment",
  "pulls/get",
  "pulls/list-reviews",
  "pulls/get-review",
  "pulls/create-review",
  "pulls/update-review",
  "pulls/dismiss-review",
  "pulls/create",
  "pulls/list",
  "pulls/update",
  "pulls/merge",
  "pulls/submit-review",
  "pulls/delete-pending-review",
  "pulls/list-review-comments",
  "pulls/get-review-comment",
  "pulls/update-review-comment",
  "pulls/create-reply-for-review-comment",
  "reactions/create-for-pull-request-review-comment",
  "repos/list-commit-statuses-for-ref",
  "repos/get-combined-status-for-ref",
  "checks/list-for-ref",
  "actions/list-workflow-runs-for-repo",
  "actions/get-job-for-workflow-run",
  "actions/create-workflow-dispatch",
  "actions/get-workflow-run",
  "actions/list-workflow-runs",
  "actions/list-jobs-for-workflow-run",
  "repos/list-commits",
  "repos/get-branch-rules",
  "git/get-commit",
  "git/create-blob",
  "git/create-tree",
  "git/create-commit",
  "git/create-ref",
  "git/update-ref",
  "git/delete-ref",
  "actions/cancel-workflow-run",
]

const folder = process.argv[2]
const description = JSON.parse(readFileSync(join(folder, "generated/api.github.com.json"), "utf8"))
const definitions = {}
const mapValues = (record, change) => Object.fromEntries(Object.entries(record).map(([k, v]) => [k, change(v)]))

/** Keeps what constrains a value, as plain JSON Schema. */
const trim = ({ $ref, type, nullable, required, enum: values, properties, items, oneOf, anyOf, allOf }) => {
  if ($ref) {
    const name = $ref.split("/").at(-1)
    if (!(name in definitions)) {
      definitions[name] = {}
      definitions[name] = trim(description.components.schemas[name])
    }
    return { $ref: `#/definitions/${name}` }
  }
  const schema = {
    type,
    required,
    enum: values,
    properties: properties && mapValues(properties, trim),
    items: items && trim(items),
    anyOf: (oneOf ?? anyOf)?.map(trim),
    allOf: allOf?.map(trim),
  }
  return nullable ? { anyOf: [schema, { type: "null" }] } : schema
}

const answers = {}
for (const [path, methods] of Object.entries(description.paths)) {
  for (const [method, { operationId, responses }] of Object.entries(methods)) {
    if (!operations.includes(operationId)) continue
    const status = [201, 200, 202, 204].find((code) => code in responses)
    const schema = trim(responses[status].content?.["application/json"].schema ?? {})
    answers[`${method.toUpperCase()} ${path}`] = { status, schema }
  }
}

const extract = {
  source: "GitHub's OpenAPI description, as generated/api.github.com.json of @octokit/openapi 24.0.0",
  licence: readFileSync(join(folder, "LICENSE"), "utf8"),
  answers,
  definitions,
}
writeFileSync(new URL("openapi.extract.json", import.meta.url), `${JSON.stringify(extract)}\n`)
