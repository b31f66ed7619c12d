import { readFileSync } from "node:fs"
import { schema as published } from "@octokit/graphql-schema"
import { Ajv } from "ajv"
import { Effect } from "effect"
import { buildClientSchema, buildSchema, findBreakingChanges } from "graphql"
import { describe, expect, it } from "vitest"
import { historySchema } from "../../../src/simulator/github/api/graphql-history.ts"
import { schemaText } from "../../../src/simulator/github/api/graphql-schema.ts"
import { gitRepository } from "../../../src/simulator/repository/git.ts"
import { folderWith } from "../../support/folder.ts"
import { dispatchable, fixture, virtually, withActions } from "./fixture.ts"

const { answers, definitions } = JSON.parse(readFileSync(new URL("openapi.extract.json", import.meta.url), "utf8"))

describe("the simulated GitHub against GitHub's own descriptions", () => {
  const ajv = new Ajv({ strict: false, schemas: { github: { definitions } } })
  const compile = (schema) => ajv.compile(JSON.parse(JSON.stringify(schema).replaceAll('"#/', '"github#/')))

  const isOfGit = (route) => /\/(git|rules)\/|\/commits$/.test(route)

  virtually("answers for git's objects, on a real repository, as OpenAPI describes", function* () {
    const repository = gitRepository({ directory: folderWith() })
    const { call } = yield* fixture({ repository, faults: { signatures: "ruleset" } })
    const asked = []
    const ask = Effect.fnUntraced(function* (route, value, body) {
      const key = route.replace("~", "/repos/{owner}/{repo}")
      const { status, json } = yield* call(route.replace(/\{\w+\}/, value), body)
      const validate = compile(answers[key].schema)
      validate(json)
      expect([route, status, validate.errors]).toEqual([route, answers[key].status, null])
      asked.push(key)
      return json
    })
    const [{ sha: parent }] = yield* ask("GET ~/commits")
    expect(yield* ask("GET ~/rules/branches/{branch}", "main")).toMatchObject([{ type: "required_signatures" }])
    const base = yield* ask("GET ~/git/commits/{commit_sha}", parent)
    const blob = yield* ask("POST ~/git/blobs", "", { content: "YQ==", encoding: "base64" })
    const entry = { path: "a", mode: "100755", type: "blob", sha: blob.sha }
    const tree = yield* ask("POST ~/git/trees", "", { base_tree: base.tree.sha, tree: [entry] })
    const commit = yield* ask("POST ~/git/commits", "", { message: "Add", tree: tree.sha, parents: [parent] })
    yield* ask("POST ~/git/refs", "", { ref: "refs/heads/a/b", sha: parent })
    yield* ask("PATCH ~/git/refs/{ref}", "heads%2Fa%2Fb", { sha: commit.sha })
    expect([commit.verification.verified, repository.file("a/b", "a")]).toEqual([true, "a"])
    expect((yield* call("PATCH ~/git/refs/heads%2Fa%2Fb", { sha: parent })).status).toBe(422)
    yield* ask("DELETE ~/git/refs/{ref}", "heads%2Fa%2Fb")
    expect([repository.tip("a/b"), (yield* call("DELETE ~/git/refs/heads%2Fa%2Fb")).status]).toEqual([undefined, 422])
    expect(new Set(asked)).toEqual(new Set(Object.keys(answers).filter(isOfGit)))
  })

  for (const [route, { status, schema }] of Object.entries(answers).filter(([route]) => !isOfGit(route))) {
    virtually(`answers ${route} with the status and the shape that OpenAPI describes`, function* () {
      const { github, model, call, writer, pull, runs } = yield* withActions({ workflow: dispatchable })
      const issue = writer.openIssue({ body: "Slow." })
      const fork = github.as("reader").openPull({ fork: true })
      for (const name of ["bug", "enhancement"]) writer.label(pull, name)
      const head = writer.push(pull)
      const comment = writer.comment(pull, "/fs-review")
      const range = { path: "src/pull-1/change-1.ts", line: 3, startLine: 2, body: "Why?" }
      const review = github.as("triager").review(pull, { state: "APPROVED", comments: [range] })
      writer.reply(pull, pull.threads[0], "Because.")
      const ci = writer.ci(pull, { name: "test", conclusion: "failure" })
      model.repository.commit({ ref: "work", files: { "a.ts": "a" }, message: "Work" })
      yield* call(`POST ~/statuses/${head}`, { state: "pending" })
      const pending = /^DELETE .*reviews|events$/.test(route) && (yield* call("POST ~/pulls/1/reviews")).json
      yield* Effect.sleep("30 seconds")

      const body = {
        ...{ title: "Title", body: "Text", labels: ["question"], content: "eyes", message: "Stale", event: "COMMENT" },
        ...{ head: "work", base: "main", ref: "main", inputs: { item: "1" }, return_run_details: true },
        state: route.includes("/statuses/") ? "success" : "open",
      }
      const reads = route.startsWith("GET")
      const values = {
        owner: ["acme"],
        repo: ["widgets"],
        issue_number: reads && route.endsWith("}") ? [pull.number, issue.number] : [pull.number],
        pull_number: reads && route.endsWith("number}") ? [pull.number, fork.number] : [pull.number],
        comment_id: [route.includes("/pulls/") ? pull.threads[0].posts[0].id : comment.id],
        review_id: [(pending || review).id],
        workflow_id: ["flightsteer.yml", 77],
        run_id: [ci.run, ...runs()].filter(({ conclusion }) => reads || !conclusion).map(({ id }) => id),
        job_id: [ci.id, runs()[0].jobs[0].id],
        username: ["writer", "stranger"],
        name: ["bug"],
        sha: [head],
        ref: [head, pull.pull.branch],
      }
      const expand = (route) => {
        const name = /\{(\w+)\}/.exec(route)?.[1]
        return name ? values[name].flatMap((value) => expand(route.replace(`{${name}}`, value))) : [route]
      }

      const validate = compile(schema)
      expect(expand(route)).not.toEqual([])
      for (const request of expand(route)) {
        const answer = yield* call(request, body)
        validate(answer.json)
        expect([request, answer.status, validate.errors]).toEqual([request, status, null])
        expect(answer.json).not.toEqual([])
        expect(answer.json.total_count).not.toBe(0)
      }
    })
  }

  it("covers each operation of the extract", () => expect(Object.keys(answers)).toHaveLength(49))

  it("has a GraphQL schema that is a subset of GitHub's", () => {
    const missing = findBreakingChanges(
      buildSchema(schemaText + historySchema),
      buildClientSchema(published.json, { assumeValid: true }),
    )
    // The `graphql` package adds its own directives to every schema.
    expect(missing.filter(({ type }) => !type.startsWith("DIRECTIVE_"))).toEqual([])
  })
})
