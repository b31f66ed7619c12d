import { execFileSync, spawn } from "node:child_process"
import { readdirSync, readFileSync, rmSync } from "node:fs"
import { join, resolve } from "node:path"
import { Duration, Effect } from "effect"
import { expect, it } from "vitest"
import { workflowPath } from "../../src/domain/github/workflow.ts"
import { settingsFromText } from "../../src/layers/local/settings.ts"
import { serve } from "../../src/simulator/github/server.ts"
import { makeWorld } from "../../src/simulator/scenario/world.ts"
import { folderWith } from "../support/folder.ts"
import { flightsteer, start } from "./process.ts"

/** Jobs run a hundred times as fast as on GitHub. The command has the real clock. */
const hurried = (effect) =>
  Effect.clockWith((clock) =>
    Effect.withClock(
      effect,
      Object.assign(Object.create(clock), { sleep: (time) => clock.sleep(Duration.times(time, 0.01)) }),
    ),
  )

/** A clone that is set up, and its repository on the simulated GitHub, over HTTP. */
const inClone = (test) =>
  Effect.gen(function* () {
    const cwd = folderWith()
    execFileSync("sh", ["-ec", "git init -q; git remote add origin git@github.com:acme/widgets.git"], { cwd })
    yield* Effect.promise(() => flightsteer(["init"], { cwd }))
    const world = yield* hurried(
      makeWorld({
        users: { maintainer: "write" },
        settings: yield* settingsFromText({}),
        workflow: readFileSync(join(cwd, workflowPath), "utf8"),
        agent: () => ({ seconds: 5 }),
      }),
    )
    yield* serve(world.github)
    const env = { GITHUB_API_URL: world.github.apiUrl(), GH_TOKEN: world.github.userToken("maintainer") }
    const branchOf = (item) => world.model.repository.tip(world.model.items.get(item).pull.branch)
    yield* Effect.promise(() => test({ ...world, options: { cwd, env }, branchOf }))
  }).pipe(Effect.scoped, Effect.runPromise)

/** Runs the command in a terminal, and types the answer once it asks. */
const typing = (answer, { cwd, env }) => {
  const command = `"${process.execPath}" "${resolve("dist/cli.js")}" doctor --live`
  const child = spawn("script", ["-qec", `exec ${command}`, "/dev/null"], {
    cwd,
    env: { PATH: process.env.PATH, ...env },
  })
  let shown = ""
  child.stdout.setEncoding("utf8").on("data", (text) => {
    shown += text
    if (text.includes("[y/N]")) child.stdin.write(answer)
  })
  return new Promise((done) => child.on("close", (code) => done({ code, shown })))
}

it("doctor --live does nothing without a yes", () =>
  inClone(async ({ model, options }) => {
    const refusal = (code, words) => ({ code, stdout: "", stderr: expect.stringMatching(words) })
    const doctor = (...flags) => flightsteer(["doctor", ...flags], { ...options, stdin: "y\n" })
    expect(await doctor("--live")).toMatchObject(refusal(2, /acme\/widgets[^]*It costs[^]*Add --yes/))
    expect(await doctor("--yes")).toMatchObject(refusal(2, /go with --live/))
    expect(await doctor("--live", "--yes", "--repo", "acme/other")).toMatchObject(refusal(2, /no remote/))
    expect(await typing("\n", options)).toMatchObject({ code: 1, shown: expect.stringContaining("Nothing was done") })
    expect(await typing("\x03", options)).toMatchObject({ code: 130 })
    rmSync(join(options.cwd, workflowPath))
    expect(await doctor("--live", "--yes")).toMatchObject(refusal(1, /fault to mend first/))
    expect(model.ledger.filter(({ writes }) => writes)).toEqual([])
  }))

it("doctor --live reports on stdout, and cleans up at its end, after a failure and after SIGINT", () =>
  inClone(async ({ model, options, branchOf }) => {
    const args = ["doctor", "--live", "--yes", "--json"]
    const whole = await flightsteer(args, options)
    expect(whole).toMatchObject({ code: 0, stderr: expect.stringMatching(/1\/5[^]*5\/5[^]*Cleaning up/) })
    const report = JSON.parse(whole.stdout)
    expect(report).toMatchObject({ ok: true, cleanedUp: true, platform: "GitHub" })
    expect(report.checks).toContainEqual(expect.objectContaining({ name: "force-push", status: "held" }))
    expect(whole.stdout).not.toMatch(/acme|widgets|maintainer|ghp_|127\.0\.0\.1/)

    const { child, done } = start("dist/cli.js", args, options)
    const interrupt = ({ text }) => /^Route of run \d+ ends/.test(text) && child.kill("SIGINT")
    model.listeners.add(interrupt)
    expect(await done).toMatchObject({ code: 130, stdout: "", stderr: expect.stringContaining("Cleaning up") })
    model.listeners.delete(interrupt)

    model.faults.event = () => "needs-approval"
    expect(await typing("y\n", options)).toMatchObject({
      code: 1,
      shown: expect.stringMatching(/### Failed\s+- start: .*\s+The run waits for approval.\s+Read the run's page/),
    })

    for (const item of [1, 2, 3])
      expect([model.items.get(item).closedAt, branchOf(item)]).toEqual([expect.any(Number), undefined])
  }))

it("the action holds nothing of doctor --live", () => {
  const bundles = readdirSync("dist/action").filter((name) => name.endsWith(".mjs"))
  expect(bundles).toContain("index.mjs")
  for (const name of bundles)
    expect(readFileSync(`dist/action/${name}`, "utf8")).not.toMatch(/live-check|LiveRepository/)
})
