// Times whole processes of the built package, each beside `node -e 0`. Run `npm run build` first.
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { parseArgs } from "node:util"
import { Console, Deferred, Effect } from "effect"
import { renderWorkflow } from "../src/domain/workflow.ts"
import { run } from "../src/layers/process.ts"
import { scratchFolder } from "../src/layers/scratch.ts"
import type { Assignment } from "../src/testing/github/actions/runner.ts"
import { simulatedGitHub } from "../src/testing/github/index.ts"
import { serve } from "../src/testing/github/server.ts"
import { memoryRepository } from "../src/testing/repository/memory.ts"

const { values } = parseArgs({ options: { rounds: { type: "string", default: "15" }, json: { type: "boolean" } } })
const dist = join(import.meta.dirname, "../dist")
const goal = { ratio: 8, requests: 6 }

const median = (samples: ReadonlyArray<number>) => samples.toSorted((a, b) => a - b)[samples.length >> 1] ?? Number.NaN

const main = Effect.gen(function* () {
  const github = yield* simulatedGitHub({ repository: memoryRepository(), users: { ann: "write" } })
  yield* serve(github)
  // The stage's job is held open, so that its token lasts while it is run again and again.
  const started = yield* Deferred.make<Assignment>()
  const runner = (job: Assignment) =>
    job.inputs.command === "route"
      ? Effect.succeed({ reading: '["review"]', writing: "[]" })
      : Effect.zipRight(Deferred.succeed(started, job), Effect.never)
  yield* github.install({ workflow: renderWorkflow(), runner })
  const ann = github.as("ann")
  const pull = ann.openPull()
  const job = yield* started
  ann.close(pull)
  const issue = ann.openIssue()

  const cwd = yield* scratchFolder("paths")
  const event = join(cwd, "event.json")
  writeFileSync(event, JSON.stringify(job.payload))
  const env = { ...job.env, PATH: process.env.PATH, GITHUB_EVENT_PATH: event, GITHUB_TOKEN: job.token }
  const [cli, action] = [join(dist, "cli.js"), join(dist, "action/index.mjs")]

  const time = Effect.fnUntraced(function* (args: ReadonlyArray<string>, inputs: object = {}) {
    const [before, start] = [github.model.ledger.length, performance.now()]
    const { exitCode, stderr } = yield* run({ argv: [process.execPath, ...args], env: { ...env, ...inputs }, cwd })
    if (exitCode !== 0) return yield* Effect.dieMessage(`${args.join(" ")} failed: ${stderr}`)
    return { ms: performance.now() - start, requests: github.model.ledger.length - before }
  })

  const paths = {
    "--help": time([cli, "--help"]),
    route: time([cli, "route", "--json"]),
    steer: time([cli, "steer", `${github.model.name}#${issue.number}`, "look again"]),
    "run, skipping a closed item": time([cli, "run", "review"]),
    "the action's route": time([action], { INPUT_TOKEN: job.token, INPUT_COMMAND: "route" }),
    "the action's run, skipping": time([action], {
      INPUT_TOKEN: job.token,
      INPUT_COMMAND: "run",
      INPUT_STAGE: "review",
    }),
  }

  const rows = yield* Effect.forEach(
    Object.entries(paths),
    Effect.fnUntraced(function* ([path, once]) {
      const { requests } = yield* once
      const pairs = yield* Effect.replicateEffect(Effect.zip(time(["-e", "0"]), once), Number(values.rounds))
      const [bare, ms] = [median(pairs.map(([node]) => node.ms)), median(pairs.map(([, ours]) => ours.ms))]
      return { path, ms: Math.round(ms), nodeMs: Math.round(bare), ratio: Number((ms / bare).toFixed(1)), requests }
    }),
  )
  yield* values.json ? Console.log(JSON.stringify(rows)) : Console.table(rows)
  if (rows.some(({ ratio, requests }) => ratio > goal.ratio || requests > goal.requests)) process.exitCode = 1
})

await Effect.runPromise(Effect.scoped(main))
