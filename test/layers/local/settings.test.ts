import { readFileSync } from "node:fs"
import { Ajv } from "ajv"
import { Effect, Either } from "effect"
import { describe, expect, it } from "vitest"
import { parse } from "yaml"
import { chooseAgent } from "../../../src/domain/agent/env.ts"
import { hasLabel } from "../../../src/domain/item/event.ts"
import { editorSchemas } from "../../../src/domain/setup/editor-schemas.ts"
import { checkOf } from "../../../src/domain/stage/result-check.ts"
import { stageNamed } from "../../../src/domain/stage/settings.ts"
import { loadSettings } from "../../../src/layers/local/settings.ts"
import { folderWith } from "../../support/folder.ts"

const loading = (files) =>
  loadSettings(
    folderWith(Object.fromEntries(Object.entries(files).map(([name, text]) => [`.flightsteer/${name}`, text]))),
  )
const stage = async (name, files = {}) => Either.getOrThrow(stageNamed(await Effect.runPromise(loading(files)), name))
const checkFor = async (name, files) => Either.getOrThrow(checkOf(await stage(name, files)))
const refusal = async (files) => (await Effect.runPromise(Effect.flip(loading(files)))).message

describe("settings", () => {
  it("are the built-in stages where a repository has none", async () => {
    const settings = await Effect.runPromise(loading({}))
    expect(settings).toMatchObject({ killSwitch: false, bots: [], skipLabel: "flightsteer-skip" })
    expect(settings.stages).toMatchObject([
      { stage: "ask", command: "/fs-ask", publish: "comment", commitStatus: false },
      { command: "/fs-code", role: "write", publish: "pull-request", items: ["issue"], labels: ["ready-to-code"] },
      { command: "/fs-fix", role: "write", publish: "commit", items: ["pull"], events: [], timeoutMinutes: 60 },
      { command: "/fs-review", role: "triage", publish: "review", items: ["pull"], timeoutMinutes: 60 },
      { command: "/fs-triage", role: "triage", publish: "comment", items: ["issue"], timeoutMinutes: 30 },
    ])
    expect(settings.stages.find(({ stage }) => stage === "review")).toMatchObject({
      prompt: readFileSync("stages/review.md", "utf8").trim(),
      steer: { enabled: true, maxSteers: 5, pollIntervalSeconds: 5 },
      sandbox: { kind: "bubblewrap" },
      budget: { runUsd: 10, runTokens: 20_000_000, itemUsd: 50, itemTokens: 100_000_000 },
      review: { approve: false, block: false, maxInlineComments: 30 },
      omit: expect.arrayContaining(["package-lock.json"]),
    })
  })

  it("lay a stage's file over config.yaml, key by key", async () => {
    const review = await stage("review", {
      "config.yaml":
        "model: a\ntimeout_minutes: 9\nsteer: {max_steers: 2, enabled: false}\nomit: [x]\nenv: {sandbox: {A: a}}",
      "review.yaml":
        "model: b\nsteer: {enabled: true, poll_interval_seconds: 0}\nomit: ['!go.sum']\nenv: {sandbox: {B: b}}\nprompt: Mind SQL.",
    })
    expect(review).toMatchObject({
      agent: { model: "b" },
      timeoutMinutes: 9,
      steer: { enabled: true, maxSteers: 2, pollIntervalSeconds: 5 },
      env: { sandbox: { A: "a", B: "b" } },
    })
    expect(review.omit.slice(-2)).toEqual(["x", "!go.sum"])
    expect(review.prompt).toMatch(/^Review this pull request[^]+\n\nMind SQL\.$/)
  })

  it("drop one CLI's version when a stage chooses another", async () => {
    const files = { "config.yaml": "version: 2.1.0", "fix.yaml": "runtime: Codex" }
    expect((await stage("fix", files)).agent).toEqual({ runtime: "codex" })
    expect((await stage("review", files)).agent.version).toBe("2.1.0")
  })

  it.each([
    ["comment", { comment: "Hello" }],
    ["review", { action: "comment", head_sha: "a".repeat(40), body: "Fine", findings: [] }],
    ["commit", { title: "Fix it", summary: "Done", tests: "passed" }],
  ])("give a custom stage that publishes a %s a schema", async (publish, result) => {
    const check = await checkFor("mine", { "mine.yaml": `prompt: Go.\npublish: ${publish}` })
    expect(check(result)).toBeUndefined()
    expect(check({ ...result, extra: 1 })).toBe('result must NOT have additional properties: "extra"')
  })

  it.each(["http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema"])(
    "check results by a stage's own schema in %s",
    async ($schema) => {
      const check = await checkFor("mine", {
        "mine.yaml": "prompt: Go.\nvalidation_loop: {schema: s.json}",
        "s.json": JSON.stringify({
          $schema,
          properties: { comment: { type: "string" }, risk: { items: { enum: ["low"] } } },
        }),
      })
      expect(check({ risk: ["low"] })).toBeUndefined()
      expect(check({ risk: Array(12).fill("x") })).toMatch(/^result\/risk\/0 must be .*\["low"\];.*; and 2 more$/)
    },
  )

  it("change the digest with what shapes the result, and only with that", async () => {
    const digest = async (text) => (await stage("review", { "review.yaml": text })).digest
    const shaping = ["", "prompt: More.", "model: x", "effort: low", "omit: [x]", "review: {approve: true}"]
    expect(new Set(await Promise.all(shaping.map(digest))).size).toBe(shaping.length)
    expect(await digest("timeout_minutes: 5")).toBe(await digest(""))
  })

  it.each([
    ["replies:\u00a0false", "Line 1 holds a no-break space"],
    ["small_push:\n  effort:\u00a0low", "Line 2 holds a no-break space"],
    ["setup: npm\u00a0ci", "setup must be a command, or a list of commands. Line 1 holds a no-break space"],
    ["headers: {X-Title: Café}", "headers.X-Title must be one line of ASCII"],
    ["mcp_servers: {a: {url: 'https://a.example', headers: {X-Team: 平台}}}", "X-Team must be one line of ASCII"],
    ["paths: [docs, ./src]", "paths[1] must be a pattern as in .gitignore"],
    ["paths: ['src\\app']", "with forward slashes"],
    ["paths: ['*.{ts,js}']", "no {a,b}"],
  ])("name the cause of %j", async (text, cause) => {
    expect(await refusal({ "review.yaml": text })).toContain(cause)
  })

  it("match a label that was typed with other spaces and accents", async () => {
    const { watchLabel } = await Effect.runPromise(
      loading({ "config.yaml": "watch_label: Ve\u0301rifie\u0301\u00a0ici" }),
    )
    expect(hasLabel({ item: { labels: ["vérifié ici"] } }, watchLabel)).toBe(true)
  })

  it("read the same from files as Windows and editors save them", async () => {
    const [harness, prompt] = ["agent: p.md\nprompt: |\n  a\n  b\nwarm_start: false\n", "One\nTwo\n"]
    const windows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`
    const clean = await stage("docs", { "docs.yaml": harness, "p.md": prompt })
    const messy = {
      "Docs.YML": windows(`---\n\n${harness.replace("false", "False\t")}steer:\n  # enabled: false\n`),
      "p.md": windows(prompt),
      "config.yml": "# nothing yet\n",
      ".#docs.yaml": "an editor's lock",
    }
    expect(await stage("docs", messy)).toMatchObject(clean)
  })
})

describe("a wrong file is refused in one line that names it", () => {
  const laughs = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`).join()}]`)
  it.each([
    ["colour: x", "colour is not a known key. The keys here are agent, prompt"],
    ["modle: x", "modle is not a known key. Write mode"],
    ["timeout_minuts: 5", "Write timeout_minutes."],
    ["steer.max_steers: 3", "Put max_steers on a line of its own, indented under steer."],
    ["kill_switch: true", "It belongs in config.yaml."],
    ["prompt: review.md", "To use the file, write agent: review.md"],
    ["agent: claude", "To choose the CLI, write runtime."],
    ["sandbox: container", "needs an image"],
    ["Timeout-Minutes: 5", "Write timeout_minutes."],
    ["steer: {maxSteers: 1}", "steer.maxSteers is not a known key. Write max_steers."],
    ["modle:\n  a: b", "modle is not a known key"],
    ["__proto__: {model: x}", "__proto__ is not a known key"],
    ["plugins: [a]", "plugins is a fullsend key that Flightsteer does not support."],
    ["skills: [a]", "skills names .flightsteer/a/SKILL.md, which is not a file."],
    ["runtime: acp", "runtime: acp needs a binary."],
    ["args: [--acp]", "args is only for runtime: acp."],
    ["mcp_servers: {a: {args: [b]}}", "mcp_servers.a must have either a command"],
    ["mcp_servers: {a: {command: b, url: 'https://example.com'}}", "mcp_servers.a must have either a command"],
    ["mcp_servers: {a: {url: example.com}}", "mcp_servers.a.url must be a URL"],
    ["validation_loop: {feedback_mode: append}", "validation_loop.feedback_mode is a fullsend key"],
    [
      "steer: {poll_interval_seconds: -1}",
      "steer.poll_interval_seconds must be an unquoted whole number from 0 to 600.",
    ],
    ["steer: {poll_interval_seconds: 601}", "from 0 to 600"],
    ["steer: {enabled: no}", "steer.enabled must be true or false"],
    ["steer: false", "steer must be a block of keys."],
    ["timeout_minutes: 111", "from 1 to 110, to fit in the job's 180 minutes"],
    ["budget: {run_usd: $5}", "budget.run_usd must be a plain number above 0."],
    ["effort: High", "effort must be one of low, medium, high, xhigh, max."],
    ["labels: x", "labels must be a list"],
    ["events: [push]", "events[0] must be one of pull_request.opened"],
    ["events: [issues.opened]", "events lists issues.opened, but items leaves that kind out"],
    ["items: [issue]", "needs a pull request"],
    ["publish: commit", "publish is fixed for a built-in stage"],
    ["role: read", "role must be one of triage"],
    ["command: /review", "starts with /fs-"],
    ["command: /fs-cancel", "stops stages"],
    ["command: /fs-fix", "is also fix's"],
    ["env: {sandbox: {A: 1.10}}", "env.sandbox.A must be text; put a number or true in quotes."],
    ["env: {sandbox: {A-B: x}}", "env.sandbox.A-B is not a variable's name."],
    ["agent: ../README.md", "agent must be a path inside .flightsteer/"],
    ["pre_script: gone.sh", "pre_script names .flightsteer/gone.sh, which is not a file."],
    ["host_files: [{src: a}]", "host_files[0].dest is missing."],
    ["host_files: [{src: a, dest: /etc/a}]", "host_files[0].dest must be a path inside the sandbox's home"],
    ["host_files: [{src: a, dest: b, mode: 1}]", "host_files[0].mode is not a known key"],
    ["steer:\n\tenabled: true", "Tabs are not allowed as indentation at line 2"],
    ["model: a\nmodel: b", "must be unique at line 2"],
    ["model: a\n---\nmodel: b", "multiple documents"],
    ["omit:\n  - !go.sum", "Unresolved tag"],
    ["model:\u00a0a\neffort: low", "at line 1: model:<no-break space>a"],
    ["- a", "must hold keys and values"],
    [Buffer.from("\uFEFFmodel: x", "utf16le"), "is not UTF-8"],
    [["a0: &a0 x", ...laughs].join("\n"), "may not hold an alias"],
    [["a0: &a0 []", ...laughs].join("\n"), "may not hold an alias"],
    [`slug: &a x\nomit: [${Array(200).fill("*a").join()}]`, "alias count"],
    ["omit: &a [*a]", "may not hold an alias"],
    [`omit: ${"[".repeat(10_000)}${"]".repeat(10_000)}`, "nested more than 64 levels"],
    ["#".repeat(70_000), "longer than 32768 characters"],
    ["#".repeat(1_100_000), "limit of 1 MiB"],
  ])("case %#", async (text, problem) => {
    const message = await refusal({ "review.yaml": text })
    expect(message).toMatch(/^\.flightsteer\/review\.yaml: [^\n]+$/)
    expect(message).toContain(problem)
  })

  const withSchema = (text) => ({ "a.yaml": "prompt: x\nvalidation_loop: {schema: s.json}", "s.json": text })
  it.each([
    [{ "docs.yaml": "" }, "docs.yaml: has no prompt"],
    [{ "fix.yaml": "role: triage" }, "fix.yaml: role must be write or higher"],
    [{ "my stage.yaml": "" }, "my stage.yaml: is not a stage's name"],
    [{ "fix.yaml": "", "fix.yml": "" }, "Keep one"],
    [{ "config.yaml": "stages: [reveiw]" }, "config.yaml: stages lists reveiw"],
    [{ "config.yaml": "roles: [coder]" }, "config.yaml: roles is a fullsend key"],
    [
      { "config.yaml": "publish: commit" },
      "config.yaml: publish is not a known key here. It belongs in a stage's file",
    ],
    [withSchema("{,}"), "s.json: is not valid JSON"],
    [withSchema("[]"), "s.json: must hold a JSON object"],
    [withSchema('{"type":"thing"}'), "s.json: is not a JSON Schema"],
    [withSchema('{"$async":true}'), "s.json: is not a JSON Schema"],
    ...['{"type":"array"}', '{"additionalProperties":false}', '{"properties":{"comment":{"type":"number"}}}'].map(
      (schema) => [withSchema(schema), "s.json: must allow an object with the text comment"],
    ),
    [Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`s${n}.yaml`, "prompt: x"])), "limit of 50 stages"],
  ])("other case %#", async (files, problem) => expect(await refusal(files)).toContain(problem))
})

describe("the agent", () => {
  it("is chosen by a flag, then by a variable, then by the harness", async () => {
    const harness = await stage("review", { "review.yaml": "model: file\neffort: low\nversion: 2.1.0" })
    const chosen = (flags, env) => Either.getOrThrow(chooseAgent(harness, flags, env))
    const env = { FULLSEND_RUNTIME: "pi", FULLSEND_MODEL: "variable", FULLSEND_EFFORT: "" }
    expect(chosen({}, {})).toEqual(harness)
    expect(chosen({ model: "flag" }, env).agent).toEqual({ runtime: "pi", model: "flag", effort: "low" })
    expect(chosen({ runtime: "claude" }, env).agent).toMatchObject({ model: "variable", version: "2.1.0" })
    expect(chosen({}, env).digest).not.toBe(harness.digest)
    expect(chooseAgent(harness, {}, { FULLSEND_EFFORT: "lots" }).left.message).toMatch(
      /^FULLSEND_EFFORT: must be one of/,
    )
  })
})

describe("the schemas for editors", () => {
  it.each(Object.entries(editorSchemas()))("%s is current (`npx vitest run -u` renews it)", (path, text) =>
    expect(text).toMatchFileSnapshot(`../../../${path}`),
  )

  it("accept the built-in harnesses and refuse a wrong key or value", () => {
    const valid = new Ajv().compile(JSON.parse(editorSchemas()["schemas/harness.schema.json"]))
    for (const name of ["review", "triage", "fix"])
      expect(valid(parse(readFileSync(`stages/${name}.yaml`, "utf8")))).toBe(true)
    for (const wrong of [{ modle: "x" }, { steer: { poll_interval_seconds: 601 } }]) expect(valid(wrong)).toBe(false)
  })
})
