import { readFileSync } from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import { beforeAll } from "vitest"
import { readReceipt } from "../../src/domain/receipt/markers.ts"
import { unverified } from "../../src/domain/receipt/signer.ts"
import { runtimes } from "../../src/layers/runtime/index.ts"
import { installJobTools, nodeFor } from "../../src/simulator/demo/job-tools.ts"
import { makeLiveWorld } from "../../src/simulator/demo/live-world.ts"
import { users } from "../../src/simulator/demo/story.ts"
import { project, review } from "../../src/simulator/demo/widgets.ts"
import { outcomeOf } from "../../src/simulator/scenario/outcome.ts"
import { timelineLine } from "../../src/simulator/scenario/timeline.ts"
import { needs } from "../support/needs.ts"

export const runtimeNamed = (name) => runtimes.find((runtime) => runtime.name === name)

export const hasNodeForPi = await Effect.runPromise(Effect.isSuccess(nodeFor(runtimeNamed("pi"), process.env)))

/** A suite that drives this runtime. pi needs a newer Node than Flightsteer does. */
export const withRuntime = (name, title, suite) => needs("Node 22.19", name !== "pi" || hasNodeForPi, title, suite)

const toolsFor = (name) => installJobTools(runtimeNamed(name), process.env)

/** A first install may take longer than a test may. */
export const installFirst = (name) => beforeAll(() => Effect.runPromise(toolsFor(name)))

/** The demo's repository, with Claude Code under the default sandbox. A test that fails prints the timeline. */
export const liveWorld = Effect.fnUntraced(function* (context, { files = {}, config = {}, ...options } = {}) {
  const tools = yield* toolsFor("claude")
  const world = yield* makeLiveWorld({ users, files: { ...project, ...files }, config, tools, ...options })
  context.onTestFailed(() =>
    console.error(world.model.timeline.map((line) => timelineLine(line, world.startedAt)).join("\n")),
  )
  return {
    ...world,
    author: world.github.as("author"),
    maintainer: world.github.as("maintainer"),
    outcome: (item) => Effect.map(world.actions.idle, () => outcomeOf(world, item)),
  }
})

/** A review of the opening alone. The demo's own has a finding in a file that a later push adds. */
export const cleanReview = (head) => ({ ...review(head), action: "comment", findings: [] })

export const endings = ({ jobs }) => jobs.map(({ outcome }) => outcome)

/** The receipts that hold a result or, in the status comment, end a job that has none. */
export const receipts = ({ comments }) => {
  const all = comments.flatMap(({ body }) => readReceipt(body, unverified) ?? []).toSorted((a, b) => a.seq - b.seq)
  return all.filter(({ id, covers }) => covers || !all.some((other) => other.id === id && other.covers))
}

export const artifact = (job, name) => readFileSync(join(job.outputs().artifact, name), "utf8")

/** Variables for the stage jobs alone. */
export const forStages =
  (variables) =>
  ({ inputs }) =>
    inputs.command === "run" ? variables : {}
