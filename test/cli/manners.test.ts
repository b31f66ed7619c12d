import { execFileSync } from "node:child_process"
import { once } from "node:events"
import { readFileSync } from "node:fs"
import { beforeAll, describe, expect, it } from "vitest"
import { flightsteer, start } from "./process.ts"

describe("the command line", () => {
  it("has a short, plain help for each command, whose options and examples the manual covers", async () => {
    const manual = readFileSync("docs/commands.md", "utf8")
    const { stdout } = await flightsteer(["--help"])
    const names = [...stdout.matchAll(/^ {2}(?!flightsteer)([a-z]+) /gm)].map(([, name]) => name)
    expect(names).toEqual(expect.arrayContaining(["steer", "cancel", "route"]))
    for (const name of names) {
      const help = await flightsteer([name, "--help"])
      expect(help).toMatchObject({ code: 0, stderr: "", stdout: expect.stringContaining(`  flightsteer ${name}`) })
      expect(help.stdout).not.toContain("\x1b")
      expect(help.stdout.split("\n").length).toBeLessThan(30)
      const section = manual.split(/^## /m).find((part) => part.startsWith(`\`${name}\``))
      for (const [option] of help.stdout.matchAll(/--[a-z-]+/g)) expect(section, name).toContain(option)
    }
  })

  it("prints its version", async () => {
    expect((await flightsteer(["--version"])).stdout).toBe(`${JSON.parse(readFileSync("package.json")).version}\n`)
  })

  it("prints completions that bash can use, with no option that it does not serve", async () => {
    const scripts = await Promise.all(["bash", "fish", "zsh"].map((shell) => flightsteer(["--completions", shell])))
    for (const { stdout } of scripts)
      expect([/steer/.test(stdout), /wizard|log-level/.test(stdout)]).toEqual([true, false])
    const ask =
      'COMP_WORDS=(flightsteer steer --st); COMP_CWORD=2; _flightsteer_bash_completions flightsteer; echo "$COMPREPLY"'
    expect(execFileSync("bash", ["-c", `${scripts[0].stdout}\n${ask}`]).toString()).toBe("--stage\n")
  })

  it("refuses an unknown command in one line", async () => {
    const stderr = "flightsteer: There is no command stear. See `flightsteer --help`.\n"
    expect(await flightsteer(["stear"])).toEqual({ code: 2, stdout: "", stderr })
  })
})

describe("a launched program", () => {
  const program = ".bundled/launched.mjs"
  beforeAll(() => void execFileSync(process.execPath, ["scripts/run.mjs", "test/cli/launched.ts", "succeed"]))

  it("fails in one masked line", async () => {
    const done = await start(program, ["fail"], { env: { SOME_API_KEY: "swordfish" } }).done
    expect(done).toEqual({ code: 1, stdout: "", stderr: "The key *** is bad. ## [error]\n" })
  })

  it.each(["die", "throw"])("shows no stack trace for a bug (%s), unless it is asked to", async (mode) => {
    expect(await start(program, [mode]).done).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^Oops.*bug.*\n$/),
    })
    expect((await start(program, [mode], { env: { FLIGHTSTEER_DEBUG: "1" } }).done).stderr).toMatch(/\n +at /)
  })

  it("delivers all of a large output through a pipe", async () => {
    expect((await start(program, ["print"]).done).stdout).toHaveLength(5_000_001)
  })

  it.each([
    ["SIGINT", "wait", 130, "ready\ncleaned\n"],
    ["SIGTERM", "wait", 143, "ready\ncleaned\n"],
    ["SIGTERM", "stick", 143, "ready\n"],
  ])("ends on %s (%s), after the finalizers that end in time", async (signal, mode, code, stdout) => {
    const { child, done } = start(program, [mode])
    await once(child.stdout, "data")
    child.kill(signal)
    expect(await done).toEqual({ code, stdout, stderr: "" })
  })
})
