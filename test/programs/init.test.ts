import { execFileSync, spawnSync } from "node:child_process"
import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import { describe, expect, it } from "vitest"
import { parse } from "yaml"
import { renderWorkflow, workflowPath } from "../../src/domain/github/workflow.ts"
import { projectLayer } from "../../src/layers/local/project.ts"
import { checkProject } from "../../src/programs/commands/doctor.ts"
import { init } from "../../src/programs/commands/init.ts"
import { folderWith } from "../support/folder.ts"
import { hasProgram, needs } from "../support/needs.ts"

const first = { "action.yml": "name: one", "old.mjs": "1", "stages/review.md": "one", "stages/fix.md": "one" }
const second = { "action.yml": "name: two", "new.mjs": "2", "stages/review.md": "two", "stages/fix.md": "two" }
const [action, config] = [".github/flightsteer", ".flightsteer/config.yaml"]

const clone = (files = {}) => {
  const root = folderWith({ "deep/inside": "", ...files })
  execFileSync("git", ["init", "-q", root])
  const run = (program, shipped = first) =>
    Effect.runPromise(
      Effect.provide(
        program,
        projectLayer({ directory: join(root, "deep"), env: process.env, action: folderWith(shipped) }),
      ),
    )
  const found = async (wanted) =>
    (await run(checkProject)).findings.filter(({ level }) => level === wanted).map(({ text }) => text)
  return {
    root,
    at: (path) => join(root, path),
    read: (path) => readFileSync(join(root, path), "utf8"),
    faults: () => found("fault"),
    warnings: () => found("warning"),
    report: (options = {}, shipped = first) => run(init({ workflow: {}, force: false, ...options }), shipped),
    init: async (options = {}, shipped = first) => {
      const { files } = await run(init({ workflow: {}, force: false, ...options }), shipped)
      return Object.fromEntries(files.map(({ path, outcome }) => [path, outcome]))
    },
  }
}

describe("init", () => {
  it("installs at the repository's root, and changes nothing the second time, even after git changed line ends", async () => {
    const repo = clone()
    expect(await repo.faults()).toEqual([
      expect.stringContaining("There is no"),
      expect.stringContaining("is not installed"),
    ])
    expect(new Set(Object.values(await repo.init()))).toEqual(new Set(["created"]))
    writeFileSync(repo.at(workflowPath), repo.read(workflowPath).replaceAll("\n", "\r\n"))
    expect(new Set(Object.values(await repo.init()))).toEqual(new Set(["unchanged"]))
    expect(await repo.faults()).toEqual([])
  })

  it("upgrades the action and keeps what a person wrote, until forced", async () => {
    const repo = clone({ [`${action}/notes.txt`]: "mine" })
    await repo.init()
    for (const path of [workflowPath, config, `${action}/stages/review.md`]) appendFileSync(repo.at(path), "# mine\n")
    for (const _ of [1, 2]) {
      expect(await repo.init({}, second)).toMatchObject({
        [workflowPath]: "kept",
        [config]: "unchanged",
        [`${action}/stages/review.md`]: "kept",
      })
    }
    expect(
      ["action.yml", "new.mjs", "stages/fix.md", "notes.txt"].map((name) => repo.read(`${action}/${name}`)),
    ).toEqual(["name: two", "2", "two", "mine"])
    expect(existsSync(repo.at(`${action}/old.mjs`))).toBe(false)
    await repo.init({ force: true }, second)
    expect([workflowPath, config].map((path) => repo.read(path).includes("# mine"))).toEqual([false, true])
  })

  it("keeps a workflow that it never wrote, and removes nothing outside the action's folder", async () => {
    const digests = { "deep/inside": "", [`${action}/../../deep/inside`]: "" }
    const repo = clone({
      [workflowPath]: "theirs",
      [`${action}/manifest.json`]: JSON.stringify({ workflow: {}, digests }),
    })
    await repo.init()
    expect([repo.read(workflowPath), repo.read("deep/inside")]).toEqual(["theirs", ""])
  })

  it("remembers the workflow's options until the workflow is deleted", async () => {
    const repo = clone()
    const jobs = () => parse(repo.read(workflowPath)).jobs
    await repo.init({ workflow: { runsOn: "self-hosted, linux" } })
    await repo.init({ provider: "bedrock" })
    await repo.init()
    expect(jobs()).toMatchObject({
      route: { "runs-on": "ubuntu-latest" },
      reading: { "runs-on": ["self-hosted", "linux"], permissions: { "id-token": "write" } },
    })
    expect(jobs().route.permissions["id-token"]).toBeUndefined()
    rmSync(repo.at(workflowPath))
    await repo.init()
    expect(jobs().reading["runs-on"]).toBe("ubuntu-latest")
  })

  it("sets only the keys that it is asked to in an existing configuration", async () => {
    const repo = clone({ ".flightsteer/config.yml": "# ours\nruntime: pi\nbots: [renovate]\n" })
    await repo.init({ runtime: "codex" })
    expect(repo.read(".flightsteer/config.yml")).toBe("# ours\nruntime: codex\nbots: [renovate]\n")
    expect(existsSync(repo.at(config))).toBe(false)
    expect(repo.read(workflowPath)).not.toContain("id-token")
  })

  it("writes nothing if a choice is wrong, or outside a clone", async () => {
    const repo = clone()
    await expect(repo.init({ stages: ["reveiw"] })).rejects.toThrow("stages lists reveiw")
    expect([".github", ".flightsteer"].filter((path) => existsSync(repo.at(path)))).toEqual([])
    rmSync(repo.at(".git"), { recursive: true })
    await expect(repo.init()).rejects.toThrow("Run this inside a clone")
  })
})

const withNewCheckout = (text) => text.replace(/checkout@.*/g, `checkout@${"8".repeat(40)} # v99.0.0`)

describe("init on what 0.1.0 wrote", () => {
  const wrote = (name) => readFileSync(new URL(`released/0.1.0-set-up/${name}`, import.meta.url), "utf8")
  const shipped = { ...second, "version.txt": "0.2.0\n" }
  const old = (workflow, settings = "") =>
    clone({
      [workflowPath]: workflow,
      [config]: wrote("config.yaml") + settings,
      [`${action}/manifest.json`]: wrote("manifest.json"),
      [`${action}/index.mjs`]: "",
    })

  it("upgrades an unedited workflow, keeps Dependabot's pins, and then has nothing to do", async () => {
    const repo = old(withNewCheckout(wrote("flightsteer.yml")), "model: opus # ours\n")
    expect(await repo.report({}, shipped)).toMatchObject({ versions: { before: "0.1.0", now: "0.2.0" }, lacks: [] })
    expect(repo.read(workflowPath)).toBe(withNewCheckout(renderWorkflow({ queue: "max" })))
    expect(repo.read(config)).toBe(`${wrote("config.yaml")}model: opus # ours\n`)
    expect(new Set(Object.values(await repo.init({}, shipped)))).toEqual(new Set(["unchanged"]))
  })

  it("keeps an edited workflow, and says all that it lacks", async () => {
    const edited = wrote("flightsteer.yml").replace("retention-days: 14", "retention-days: 3")
    const repo = old(edited, "provider: bedrock\n")
    const lacks = (await repo.report({}, shipped)).lacks.map(({ text }) => text).join("\n")
    const wanted = [
      "Replies",
      "statuses: write",
      "workflow_dispatch",
      "job resolve",
      "merge_group",
      "unlabeled",
      "queue: max",
      "SIGNING_KEY",
    ]
    expect(wanted.filter((words) => !lacks.includes(words))).toEqual([])
    expect(repo.read(workflowPath)).toBe(edited)
    expect((await repo.faults()).join()).toContain("cannot sign receipts")
  })

  it("moves to a release, and removes the copy", async () => {
    const repo = old(wrote("flightsteer.yml"))
    expect(await repo.report({ action: `acme/flightsteer@${"1".repeat(40)}` })).toMatchObject({ leftCopy: true })
    expect([readdirSync(repo.at(action)), await repo.faults(), await repo.warnings()]).toEqual([[], [], []])
  })
})

describe("init with a released action", () => {
  const [one, two] = ["1", "2"].map((digit) => `acme/flightsteer@${digit.repeat(40)}`)
  const release = (address, version = "0.10.0") => ({
    ...first,
    "address.txt": `${address}\n`,
    "version.txt": `${version}\n`,
  })
  const uses = (repo) => [...new Set(repo.read(workflowPath).match(/(?<= uses: )(?!actions\/)\S+/g))]
  const tracked = (repo) => execFileSync("git", ["ls-files", "-o", "--", ".*"], { cwd: repo.root, encoding: "utf8" })

  it("writes two files of under 10 KB, which doctor accepts", async () => {
    const repo = clone()
    expect(await repo.init({ action: one })).toEqual({ [config]: "created", [workflowPath]: "created" })
    expect(tracked(repo)).toBe(`${config}\n${workflowPath}\n`)
    expect(Buffer.byteLength(repo.read(config) + repo.read(workflowPath))).toBeLessThan(10_000)
    expect([uses(repo), await repo.faults(), await repo.warnings()]).toEqual([[one], [], []])
    expect(repo.read(config)).toContain(`/acme/flightsteer/${"1".repeat(40)}/schemas/config.schema.json`)
  })

  it("stays under 10 KB with a long name and the options that add most", async () => {
    const repo = clone()
    const options = { provider: "vertex", workflow: { pullRequestTarget: true } }
    await repo.init(options, release(one.replace("acme", "a-long-organisation")))
    expect(Buffer.byteLength(repo.read(config) + repo.read(workflowPath))).toBeLessThan(10_000)
  })

  it("takes a released build's own address, except for a chosen one, a copy, a fork or an Enterprise Server", async () => {
    const after = async (before, options, earlier) => {
      const repo = clone()
      if (before) await repo.init(before, earlier)
      await repo.init(options, release(two))
      expect(existsSync(repo.at(`${action}/address.txt`))).toBe(false)
      return uses(repo)[0]
    }
    const fork = one.replace("acme", "other")
    const from = (address) => after({}, {}, release(address, "0.9.0"))
    expect([await after(), await from(one), await from(fork), await after({ action: one })]).toEqual([
      two,
      two,
      fork,
      one,
    ])
    expect([await after({}), await after(undefined, { enterpriseServer: true })]).toEqual([
      `./${action}`,
      `./${action}`,
    ])
  })

  it("takes Dependabot's change for no edit, and moves an edited workflow's pin too", async () => {
    const repo = clone()
    await repo.init({ action: one, workflow: { runsOn: "big" } })
    writeFileSync(repo.at(workflowPath), repo.read(workflowPath).replaceAll(one, `${two} # v9`))
    expect(await repo.init({ provider: "bedrock" })).toMatchObject({ [workflowPath]: "updated" })
    expect([uses(repo), parse(repo.read(workflowPath)).jobs.reading["runs-on"]]).toEqual([[two], "big"])

    writeFileSync(repo.at(workflowPath), `# mine\n${repo.read(workflowPath)}`.replaceAll("\n", "\r\n"))
    expect(await repo.init({ action: one })).toMatchObject({ [workflowPath]: "kept" })
    expect([uses(repo), repo.read(workflowPath).startsWith("# mine")]).toEqual([[one], true])
  })

  it.each([
    ["with its version", `${two} # v0.11.0`],
    ["alone", `${two} # v0.10.0`],
  ])("does not undo Dependabot's change of a commit, %s", async (_, pin) => {
    const repo = clone({
      ".flightsteer/fix.yaml": `# yaml-language-server: $schema=../${action}/schemas/harness.schema.json`,
    })
    await repo.init({}, release(one))
    const moved = withNewCheckout(repo.read(workflowPath)).replaceAll(`${one} # v0.10.0`, pin)
    writeFileSync(repo.at(workflowPath), moved)
    expect(await repo.report({}, release(one))).toMatchObject({ address: two, moved: false, other: { address: one } })
    expect([repo.read(workflowPath), await repo.faults(), await repo.warnings()]).toEqual([moved, [], []])
    for (const path of [config, ".flightsteer/fix.yaml"])
      expect(repo.read(path)).toContain(`/${"2".repeat(40)}/schemas/`)
  })

  it("finds its steps however they are written, and leaves another action that takes a command", async () => {
    const repo = clone()
    await repo.init({ action: one })
    const retry = "      - uses: some/retry@v3\n        with:\n          command: make\n"
    const edited = repo
      .read(workflowPath)
      .replaceAll(`uses: ${one}\n`, `uses: "${one}"\n        timeout-minutes: 99\n`)
      .replace("    steps:\n", `    steps:\n      - name: Ours\n${retry.replace("- ", "  ")}${retry}`)
    writeFileSync(repo.at(workflowPath), edited)
    await repo.init({ action: two })
    expect(repo.read(workflowPath)).toBe(edited.replaceAll(`"${one}"`, two))
    expect(existsSync(repo.at(action))).toBe(false)
  })

  it.each([workflowPath, `${action}/stages/review.md`])("replaces a copy, but loses no edit of %s", async (path) => {
    const repo = clone()
    await repo.init()
    const before = tracked(repo)
    appendFileSync(repo.at(path), "# mine\n")
    await expect(repo.init({ action: one })).rejects.toThrow(`You have edited ${path}`)
    expect(tracked(repo)).toBe(before)
    await repo.init({ action: one, force: true })
    expect(tracked(repo)).toBe(`${config}\n${workflowPath}\n`)
    await repo.init({ action: "copy" })
    expect([tracked(repo), uses(repo), await repo.faults()]).toEqual([before, [`./${action}`], []])
  })
})

it("doctor compares a copy's version with its own", async () => {
  const repo = clone()
  await repo.init({}, { ...first, "version.txt": "9.0.0\n" })
  expect(await repo.warnings()).toEqual([expect.stringContaining("is version 9.0.0, and this command is 0.1.0")])
})

it("doctor names a damaged action, an ignored one and a wrong harness", async () => {
  const repo = clone({ ".gitignore": "*.mjs" })
  await repo.init()
  expect(await repo.faults()).toEqual([expect.stringContaining(`git ignores ${action}/old.mjs`)])
  appendFileSync(repo.at(`${action}/old.mjs`), "reformatted")
  writeFileSync(repo.at(".flightsteer/fix.yaml"), "modle: x")
  expect(await repo.faults()).toEqual([
    expect.stringContaining("old.mjs is missing or has changed"),
    expect.stringContaining("fix.yaml: modle"),
  ])
})

it("doctor warns of settings that are valid, and probably not what was meant", async () => {
  const repo = clone({
    ".flightsteer/docs.yaml.txt": "prompt: x",
    ".flightsteer/fix.yaml.bak": "",
    ".flightsteer/reveiw.yaml": "prompt: x",
    ".flightsteer/fix.yaml": "timeout_minutes: 5\nenv: {runner: {A: '${TRACKER} ${GITHUB_SHA} ${OPENAI_API_KEY}'}}",
  })
  await repo.init()
  expect([await repo.faults(), await repo.warnings()]).toEqual([
    [],
    [
      ".flightsteer/docs.yaml.txt is not read. End its name in .yaml.",
      "fix is never steered. Give it more than 5 minutes.",
      expect.stringContaining("fix uses ${TRACKER}."),
      expect.stringContaining("name the file review.yaml"),
    ],
  ])
})

needs("actionlint and zizmor", hasProgram("actionlint") && hasProgram("zizmor"), "what init writes", () => {
  it.each([
    [{}, []],
    [{ workflow: { queue: "single" } }, []],
    [{ runtime: "codex", stages: ["review"] }, []],
    [{ action: `acme/flightsteer@${"1".repeat(40)}` }, []],
    [{ provider: "vertex" }, []],
    [{ provider: "bedrock" }, []],
    [{ workflow: { runsOn: "self-hosted,linux", routeRunsOn: "ubuntu-24.04" } }, []],
    [{ workflow: { pullRequestTarget: true } }, ["dangerous-triggers"]],
  ])("under %j passes actionlint, zizmor and doctor", async (options, allowed) => {
    const repo = clone()
    const manifest = readFileSync("src/cli/action.yml", "utf8")
    await repo.init(options, { "action.yml": manifest, [parse(manifest).runs.main]: "" })
    const tool = (name, ...args) => spawnSync(name, args, { cwd: repo.root, encoding: "utf8" })
    // actionlint 1.7.12 does not know the key `queue`, and finds nothing else.
    const known = options.workflow?.queue === "single" ? [] : ["-ignore", 'unexpected key "queue" for "concurrency"']
    expect(tool("actionlint", ...known)).toMatchObject({ status: 0, stdout: "" })
    expect(JSON.parse(tool("zizmor", "--offline", "--format=json", ".").stdout).map(({ ident }) => ident)).toEqual(
      allowed,
    )
    expect(await repo.faults()).toEqual([])
  })
})
