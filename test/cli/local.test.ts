import { execFile, execFileSync, spawn } from "node:child_process"
import { readFileSync, writeFileSync } from "node:fs"
import { join, resolve } from "node:path"
import { Effect } from "effect"
import { describe, expect, it } from "vitest"
import { claude } from "../../src/layers/runtime/claude.ts"
import { installJobTools } from "../../src/simulator/demo/job-tools.ts"
import { Move, scriptedModel } from "../../src/testing/scripted-model.ts"
import { folderWith } from "../support/folder.ts"
import { flightsteer } from "./process.ts"

const repository = (files = { "a.txt": "one\n" }) => {
  const cwd = folderWith(files)
  const git = (...words) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@localhost", ...words], {
      cwd,
      encoding: "utf8",
    }).trim()
  const commit = (message) => (git("add", "-A"), git("commit", "-qm", message), git("rev-parse", "HEAD"))
  git("init", "-qb", "main")
  git("commit", "--allow-empty", "-qm", "Start")
  git("switch", "-qc", "topic")
  commit("Add a file")
  return { cwd, git, commit }
}

/** `script` is the model, and may type a line. */
const runLocally = (cwd, args, script) =>
  Effect.gen(function* () {
    const printed = { stdout: "", stderr: "" }
    const tools = yield* installJobTools(claude, process.env)
    const { url } = yield* scriptedModel((request) => script(request, (line) => child.stdin.write(`${line}\n`)))
    const env = { ...tools.env, HOME: folderWith(), ANTHROPIC_API_KEY: "dummy", ANTHROPIC_BASE_URL: url }
    const [stage, ...task] = args
    const child = spawn(
      process.execPath,
      [resolve("dist/cli.js"), "run", stage, "--local", ...task, "--sandbox", "host"],
      { cwd, env },
    )
    for (const name of ["stdout", "stderr"]) child[name].on("data", (text) => (printed[name] += text))
    const code = yield* Effect.promise(() => new Promise((done) => child.on("close", done)))
    return { code, ...printed }
  }).pipe(Effect.scoped, Effect.runPromise)

describe("run --local", () => {
  it("is steered by a new commit and a typed line, and prints the review of the last head", async () => {
    const { cwd, commit } = repository()
    let head = ""
    let written = false
    const script = ({ index, text }, type) => {
      if (index === 0) {
        writeFileSync(join(cwd, "b.txt"), "two\n")
        head = commit("Add another")
        type("mind the locks")
      }
      if (!text.includes(`for head ${head}`) || !text.includes("Instruction from @you: mind the locks"))
        return Move.Run({ command: "sleep 0.3" })
      if (written) return Move.Answer({ text: "Done." })
      written = true
      const findings = [{ severity: "low", category: "style", file: "b.txt", line: 1, description: "Spell it out." }]
      const content = JSON.stringify({
        action: "comment",
        head_sha: head,
        body: "The locks are fine.",
        findings,
        answers: [{ request: 1, text: "None is held long." }],
      })
      return Effect.delay(
        Effect.succeed(Move.Write({ path: /\S+agent-result\.json/.exec(text)?.[0] ?? "", content })),
        500,
      )
    }
    const { code, ...printed } = await runLocally(cwd, ["review"], script)
    expect([code, printed.stderr]).toEqual([0, expect.stringMatching(/in the host sandbox, with ANTHROPIC_API_KEY/)])
    expect(printed.stdout).toMatch(
      new RegExp(
        `review of ${head.slice(0, 7)}[^]*The locks are fine[^]*b.txt:1[^]*Spell it out[^]*\\nPassed. 1 open finding: 1 low. Cost: .*\\d`,
      ),
    )
  })

  it("as a hook, reviews what is pushed, stops a push on a grave finding, and lets one with no new commit pass", async () => {
    const { cwd, git, commit } = repository()
    const faulty = git("rev-parse", "HEAD")
    git("switch", "-qc", "sound", "main")
    writeFileSync(join(cwd, "b.txt"), "two\n")
    commit("Add another")
    git("tag", "v1", faulty)
    const remote = folderWith()
    git("init", "-q", "--bare", remote)
    // In a linked worktree, git gives its hooks GIT_DIR.
    const linked = join(folderWith(), "linked")
    git("worktree", "add", "-q", "--detach", linked, "sound")
    const hook = `#!/bin/sh\nexec "${process.execPath}" "${resolve("dist/cli.js")}" run review --local --exit-code --sandbox host\n`
    writeFileSync(join(cwd, ".git/hooks/pre-push"), hook, { mode: 0o755 })

    const told = []
    const model = ({ text }) => {
      told.push(text)
      const head_sha = /for head (\w{40})/.exec(text)[1]
      const severity = head_sha === faulty ? "high" : "low"
      const file = head_sha === faulty ? "a.txt" : "b.txt"
      const findings = [
        { severity: "low", category: "tests", file, description: "No test covers this." },
        { severity, category: "bug", file, line: 1, description: "It is wrong.", suggestion: "uno" },
      ]
      return Move.Submit({ result: { action: "approve", head_sha, body: "Fine.", findings } })
    }
    const pushes = await Effect.gen(function* () {
      const tools = yield* installJobTools(claude, process.env)
      const { url } = yield* scriptedModel(model)
      const env = { ...tools.env, HOME: folderWith(), ANTHROPIC_API_KEY: "dummy", ANTHROPIC_BASE_URL: url }
      return yield* Effect.forEach([["topic"], ["main", "v1", "sound"], [":sound", "main:copy"]], (refs) =>
        Effect.async((resume) => {
          execFile("git", ["push", remote, ...refs], { cwd: linked, env }, (error, stdout, stderr) =>
            resume(Effect.succeed([error?.code ?? 0, stdout + stderr])),
          )
        }),
      )
    }).pipe(Effect.scoped, Effect.runPromise)
    expect(pushes).toEqual([
      [
        1,
        expect.stringMatching(
          /It is wrong[^]*uno[^]*No test covers[^]*\nFailed. 2 open findings: 1 high, 1 low. Cost: /,
        ),
      ],
      [0, expect.stringMatching(/\nPassed. 2 open findings: 2 low. Cost: /)],
      [0, expect.stringContaining("There is no new commit to review.")],
    ])
    expect([told.length, told.join().includes("refs/heads/")]).toEqual([2, false])
    expect(git("ls-remote", "--heads", remote).match(/(?<=heads\/).*/g)).toEqual(["copy", "main"])
  })

  it.each(["code", "fix"])("leaves the work of %s on a new branch, and uncommitted work alone", async (stage) => {
    const { cwd, git } = repository()
    git("branch", `flightsteer/${stage}-1`, "main")
    writeFileSync(join(cwd, "a.txt"), "mine\n")
    const [head, status] = [git("rev-parse", "HEAD"), git("status", "--porcelain", "--branch")]
    const answers = [1, 2].map((request) => ({ request, text: `Answer ${request}.` }))
    const { code, stdout, stderr } = await runLocally(cwd, [stage, "add a line"], ({ index, text }, type) => {
      if (index === 0) type("keep the old one")
      if (index === 0) return Move.Run({ command: "echo two >> a.txt" })
      if (!/@you: add a line[^]*@you: keep the old one/.test(text)) return Move.Run({ command: "sleep 0.3" })
      return Effect.delay(
        Effect.succeed(Move.Submit({ result: { title: "Add", summary: "Added.", tests: "passed", answers } })),
        500,
      )
    })
    const branch = `flightsteer/${stage}-2`
    expect([code, stdout], stderr).toEqual([
      0,
      expect.stringContaining(`Answer 2.\n\nThe work is on the branch ${branch}.`),
    ])
    expect([git("rev-parse", `${branch}^`), git("show", `${branch}:a.txt`)]).toEqual([head, "one\ntwo"])
    expect([git("rev-parse", "HEAD"), git("status", "--porcelain", "--branch")]).toEqual([head, status])
    expect(readFileSync(join(cwd, "a.txt"), "utf8")).toBe("mine\n")
  })

  const refusal = async (cwd, args = ["review"], env = {}) => {
    const { code, stderr } = await flightsteer(["run", ...args, "--local"], { cwd, env })
    expect([code, stderr.trim().split("\n").length]).toEqual([1, 1])
    return stderr
  }

  it("refuses to give the agent a shell when there is no sandbox and no terminal", async () => {
    const bin = folderWith({
      git: `#!/bin/sh\nexec ${execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim()} "$@"\n`,
    })
    expect(await refusal(repository().cwd, ["review"], { PATH: bin })).toContain("--sandbox host")
  })

  it("does not run the scripts that a branch brings, unasked", async () => {
    const { cwd } = repository({ ".flightsteer/review.yaml": "pre_script: x.sh", ".flightsteer/x.sh": "#!/bin/sh\n" })
    expect(await refusal(cwd)).toContain("This branch changes .flightsteer/")
  })

  it("says what is wrong with the folder, the base or the stage", async () => {
    const { cwd } = repository()
    expect(await refusal(folderWith())).toContain("needs a git repository")
    expect(await refusal(cwd, ["review", "--base", "nope"])).toContain("There is no nope")
    expect(await refusal(cwd, ["review", "--base", "topic"])).toContain("has no commit that topic lacks")
    expect(await refusal(cwd, ["triage"])).toContain("cannot run triage")
    expect(await refusal(cwd, ["code"])).toContain("Say what to do")
  })
})
