/**
 * Runs each workflow run under `act`, which evaluates the workflow and runs its steps. `act` has no concurrency groups
 * and one token for a whole run. So the stand-in for checkout waits until the simulated GitHub starts its job, and the
 * run's token then gets that job's permissions.
 */
import { spawn } from "node:child_process"
import { mkdirSync, renameSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { createInterface } from "node:readline"
import { Effect } from "effect"
import { workflowPath } from "../../src/domain/github/workflow.ts"

/** `actions` maps each `uses` of the workflow to a folder. */
export const actRunner = ({ project, actions, artifacts, secrets, model }) => {
  const runs = new Map()

  const startRun = ({ env: github, payload, token }, { folder, env }) => {
    const [home, started, event] = ["home", "started", "event.json"].map((name) => join(folder, name))
    for (const path of [home, started]) mkdirSync(path, { recursive: true })
    writeFileSync(event, JSON.stringify(payload))
    const facts = Object.entries(github).filter(([name]) => /^GITHUB_(?!JOB$|ACTIONS$)/.test(name))
    const each = (flag, values) => Object.entries(values).flatMap((pair) => [flag, pair.join("=")])
    const child = spawn(
      "act",
      [
        github.GITHUB_EVENT_NAME,
        ...["--json", "--no-cache-server", "--no-skip-checkout", "--platform", "ubuntu-latest=-self-hosted"],
        ...["--container-daemon-socket", "-"],
        ...["--workflows", workflowPath, "--eventpath", event, "--actor", github.GITHUB_ACTOR],
        ...each("--local-repository", actions),
        ...each("--secret", { ...secrets, GITHUB_TOKEN: token }),
        ...each("--env", { ...Object.fromEntries(facts), STARTED_JOBS: started, ARTIFACTS: artifacts }),
      ],
      {
        cwd: project,
        env: { PATH: env.PATH, FLIGHTSTEER_CACHE: env.FLIGHTSTEER_CACHE, HOME: home, ACT_DISABLE_VERSION_CHECK: "1" },
        stdio: ["ignore", "pipe", "inherit"],
      },
    )
    process.on("exit", () => child.kill())
    const exit = new Promise((done) => child.on("close", done))
    return { token, started, child, exit, lines: createInterface({ input: child.stdout }) }
  }

  const startJob = (assignment, machine, onLine) =>
    Effect.sync(() => {
      const { job, token } = assignment
      if (!runs.has(job.run)) runs.set(job.run, startRun(assignment, machine))
      const run = runs.get(job.run)
      model().grants.set(run.token, { ...model().grants.get(token), token: run.token })

      const outputs = {}
      const ended = new Promise((done) =>
        run.lines.on("line", (line) => {
          const { jobID, jobResult, command, name, arg, msg, raw_output } = JSON.parse(line)
          if (jobID !== job.key) return
          if (raw_output || command === "error" || /Success|Failure/.test(msg)) onLine(msg.trimEnd())
          if (command === "set-output") outputs[name] = arg
          if (jobResult !== undefined) done(jobResult === "success" ? 0 : 1)
        }),
      )
      writeFileSync(join(run.started, "next"), `ANTHROPIC_BASE_URL=${machine.env.ANTHROPIC_BASE_URL}\n`)
      renameSync(join(run.started, "next"), join(run.started, job.key))
      return { exit: Effect.promise(() => Promise.race([ended, run.exit.then(() => 1)])), outputs: () => outputs }
    })

  /** Of the runs that the simulated GitHub did not cancel. It ends the others, whose jobs would wait forever. */
  const exitCodes = () =>
    Promise.all(
      [...runs].flatMap(([{ conclusion }, { child, exit }]) => {
        if (conclusion !== "cancelled") return [exit]
        child.kill()
        return []
      }),
    )

  return { startJob, exitCodes }
}
