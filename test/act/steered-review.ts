/** Plays the demo's review under `act`. `.ci/check-act` runs it, with a project that `init` set up and the released action. */
import { deepEqual } from "node:assert/strict"
import { readdirSync, readFileSync } from "node:fs"
import { networkInterfaces } from "node:os"
import { join, resolve } from "node:path"
import { Effect, Record } from "effect"
import { settingsFolder, workflowPath } from "../../src/domain/github/workflow.ts"
import { pinsIn, repositoryOf } from "../../src/domain/setup/pins.ts"
import { scratchFolder } from "../../src/layers/node/scratch.ts"
import { claude } from "../../src/layers/runtime/claude.ts"
import { installJobTools } from "../../src/simulator/demo/job-tools.ts"
import { makeLiveWorld, secrets } from "../../src/simulator/demo/live-world.ts"
import { reviewStory, users } from "../../src/simulator/demo/story.ts"
import { timelineLine } from "../../src/simulator/scenario/timeline.ts"
import { actRunner } from "./act-runner.ts"

const [project, action] = process.argv.slice(2)
deepEqual(Object.keys(networkInterfaces()), ["lo"], "Run this through .ci/check-act, which leaves it only loopback.")

const setUp = Object.fromEntries(
  [workflowPath, `${settingsFolder}/config.yaml`].map((path) => [path, readFileSync(join(project, path), "utf8")]),
)
const standIns = {
  "actions/checkout": resolve("test/act/checkout"),
  "actions/upload-artifact": resolve("test/act/upload"),
}
const actions = Object.fromEntries(
  pinsIn(setUp[workflowPath]).map(({ address }) => [address, standIns[repositoryOf(address)] ?? action]),
)

await Effect.gen(function* () {
  const artifacts = yield* scratchFolder("artifacts")
  const act = actRunner({ project, actions, artifacts, secrets, model: () => world.model })
  const world = yield* makeLiveWorld({
    users,
    installed: {},
    config: {},
    files: { ...reviewStory.files, ...setUp },
    tools: yield* installJobTools(claude, process.env),
    startJob: act.startJob,
  })
  world.model.listeners.add((happening) => console.log(timelineLine(happening, world.startedAt)))

  const { outcome, promises } = yield* reviewStory
    .play(world)
    .pipe(
      Effect.raceFirst(Effect.flatMap(world.failure, ({ name, why }) => Effect.dieMessage(`${name} failed: ${why}`))),
      Effect.timeout("5 minutes"),
    )
  const checks = {
    ...Record.remove(promises, "one job works, and the others skip"),
    "one job works, the single queue drops the push's job, and the command's job skips":
      outcome.jobs.map((job) => job.outcome).join() === "worked,evicted,skipped",
    "act ends the two other runs with 0": (yield* Effect.promise(act.exitCodes)).join() === "0,0",
    "only the job that worked uploads an artifact, which holds the result":
      readdirSync(artifacts).length === 1 &&
      readdirSync(join(artifacts, readdirSync(artifacts)[0])).includes("result.json"),
  }
  for (const [check, held] of Object.entries(checks)) console.log(`${held ? "held  " : "FAILED"}  ${check}`)
  if (!Object.values(checks).every(Boolean)) process.exitCode = 1
}).pipe(Effect.scoped, Effect.runPromise)
