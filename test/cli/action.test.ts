import { cpSync, readFileSync, writeFileSync } from "node:fs"
import { basename, join } from "node:path"
import { it } from "@effect/vitest"
import { Deferred, Effect, Record } from "effect"
import { describe, expect } from "vitest"
import { renderWorkflow } from "../../src/domain/github/workflow.ts"
import { serve } from "../../src/simulator/github/server.ts"
import { fixture } from "../simulator/github/fixture.ts"
import { emptyFolder, flightsteer, start } from "./process.ts"

/** Runs a copy of the action, far from this package and its node_modules. The copy lacks the file named `without`. */
const act = (env, payload = {}, without = "") =>
  Effect.promise(async () => {
    const cwd = emptyFolder()
    cpSync("dist/action", join(cwd, "action"), { recursive: true, filter: (path) => basename(path) !== without })
    const files = { GITHUB_EVENT_PATH: join(cwd, "event.json"), GITHUB_OUTPUT: join(cwd, "output") }
    writeFileSync(files.GITHUB_EVENT_PATH, JSON.stringify(payload))
    writeFileSync(files.GITHUB_OUTPUT, "")
    const done = await start(join(cwd, "action/index.mjs"), [], { cwd, env: { ...env, ...files, RUNNER_TEMP: cwd } })
      .done
    return { ...done, outputs: readFileSync(files.GITHUB_OUTPUT, "utf8") }
  })

const step = ({ env, inputs, payload }, without) =>
  act({ ...env, ...Record.mapKeys(inputs, (name) => `INPUT_${name.toUpperCase()}`) }, payload, without)

/** The two jobs of a new pull request, held open by the simulated GitHub. */
const jobs = Effect.gen(function* () {
  const { github, writer } = yield* fixture()
  yield* serve(github)
  const [route, run, routed] = yield* Effect.all([Deferred.make(), Deferred.make(), Deferred.make()])
  const runner = (job) =>
    job.inputs.command === "route"
      ? Effect.zipRight(Deferred.succeed(route, job), routed)
      : Effect.zipRight(Deferred.succeed(run, job), Effect.never)
  yield* github.install({ workflow: renderWorkflow(), runner })
  const pull = writer.openPull()
  const stage = Effect.zipRight(Deferred.succeed(routed, { reading: '["review"]', writing: "[]" }), run)
  return { writer, pull, route, stage }
})

describe("the action", () => {
  it.scopedLive("routes without the agent's code, and gives the stages as outputs", () =>
    Effect.gen(function* () {
      const { route } = yield* jobs
      expect(yield* step(yield* route, "agent.mjs")).toMatchObject({
        code: 0,
        outputs: 'reading=["review"]\nwriting=[]\n',
      })
    }),
  )

  it.scopedLive("skips without the agent's code, and then names no artifact and leaves no comment", () =>
    Effect.gen(function* () {
      const { writer, pull, stage } = yield* jobs
      const job = yield* stage
      writer.close(pull)
      expect(yield* step(job, "agent.mjs")).toMatchObject({ code: 0, outputs: "" })
      expect(pull.comments).toEqual([])
    }),
  )

  it("keeps the libraries that only an agent's job needs out of index.mjs", () => {
    const { sources } = JSON.parse(readFileSync("dist/action/index.mjs.map", "utf8"))
    const packages = new Set(sources.flatMap((path) => /.*node_modules\/(@?[^/]+)/.exec(path)?.[1] ?? []))
    const forOctokit = ["@octokit", "before-after-hook", "content-type", "json-with-bigint", "universal-user-agent"]
    const forFetch = ["node-fetch", "data-uri-to-buffer", "fetch-blob", "formdata-polyfill"]
    expect(packages).toEqual(new Set(["effect", "leven", "yaml", ...forOctokit, ...forFetch]))
    const heavy = /\/internal\/(stream|channel|stm)\b|^src\/(domain\/prompt|programs\/agent)\//
    expect(sources.filter((path) => heavy.test(path))).toEqual([])
  })

  it.scopedLive("shows each call to GitHub under debug logging, and never the token", () =>
    Effect.gen(function* () {
      const job = yield* (yield* jobs).route
      const { code, stderr } = yield* step({ ...job, env: { ...job.env, RUNNER_DEBUG: "1" } })
      expect(code).toBe(0)
      expect(stderr).toMatch(/^debug: GitHub GET \/repos\/acme\/widgets\/\S+ ms=\d+ remaining=\d+ .*status=200$/m)
      expect(stderr).not.toContain(job.inputs.token)
      expect((yield* step(job)).stderr).not.toContain("debug:")
    }),
  )

  it.live("gives our functions, files and lines in a stack trace, as the CLI does", () =>
    Effect.gen(function* () {
      const lineOf = (path, text) =>
        readFileSync(path, "utf8")
          .split("\n")
          .findIndex((line) => line.includes(text)) + 1
      const action = yield* act({ INPUT_COMMAND: "fly", RUNNER_DEBUG: "1" })
      expect(action.stderr).toContain(`at main (src/cli/action.ts:${lineOf("src/cli/action.ts", "must be route,")})`)
      const cli = yield* Effect.promise(() => flightsteer(["stear"], { env: { FLIGHTSTEER_DEBUG: "1" } }))
      expect(cli.stderr).toContain(`at misuse (src/cli/main.ts:${lineOf("src/cli/main.ts", "new UsageError")})`)
      expect(action.stderr + cli.stderr).not.toMatch(/\.[cm]js:\d/)
    }),
  )

  it.live.each([
    [{ INPUT_COMMAND: "fly" }, "must be route, run or resolve"],
    [{ INPUT_COMMAND: "run" }, "needs the input `stage`"],
    [{ INPUT_COMMAND: "run", INPUT_STAGE: "a%0A" }, "a%250A: no such stage"],
  ])("fails with one annotation (%#)", ([env, words]) =>
    Effect.gen(function* () {
      const { code, stdout } = yield* act(env)
      expect(code).not.toBe(0)
      expect(stdout).toMatch(/^::error title=Flightsteer::.*\n$/)
      expect(stdout).toContain(words)
    }),
  )
})

describe("steer --wait", () => {
  it.scopedLive("prints the fate that a job's receipt gives, and exits with 3 unless it is answered", () =>
    Effect.gen(function* () {
      const { github } = yield* fixture()
      yield* serve(github)
      // With no model key, the stage fails and says so in a receipt.
      const runner = (job) =>
        job.inputs.command === "route"
          ? Effect.succeed({ reading: '["review"]', writing: "[]" })
          : Effect.as(step(job), {})
      yield* github.install({ workflow: renderWorkflow(), runner })
      const env = { GITHUB_API_URL: github.apiUrl(), GH_TOKEN: github.userToken("writer") }
      const args = ["steer", "acme/widgets#1", "look", "--wait", "--json"]
      const { code, stdout } = yield* Effect.promise(() => flightsteer(args, { env }))
      expect([code, JSON.parse(stdout).fate]).toEqual([3, "failed"])
    }),
  )
})
