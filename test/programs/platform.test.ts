import { describe, expect, it } from "vitest"
import { renderWorkflow } from "../../src/domain/github/workflow.ts"
import { push, say, story } from "../support/story.ts"

const lastRun = (model) => [...model.runs.values()].at(-1)
const approve = ({ actions, model }) => actions.approve(lastRun(model), "writer")
const holding = (action) => ({ event: (event) => (event.action === action ? "needs-approval" : undefined) })

describe("a run that was held and then approved", () => {
  it("gets a warm pass, as any push does, and a cold one only once it is run again", async () => {
    const { kinds, fates } = await story({
      faults: holding("synchronize"),
      events: { 1000: push(), 1100: approve, 2000: ({ actions, model }) => actions.rerun(lastRun(model), "writer") },
    })
    expect([kinds, fates]).toEqual([["cold", "warm", "cold"], ["answered"]])
  })

  it.each([
    ["push", "synchronize", push(), []],
    ["command", "created", say("/fs-review check it"), ["answered"]],
  ])("steers a live session with its %s, and its own job then skips", async (_, action, act, expected) => {
    const { kinds, endings, fates } = await story({ faults: holding(action), events: { 100: act, 110: approve } })
    expect([kinds, endings, fates]).toEqual([["cold", "steer"], ["worked", "skipped"], expected])
  })
})

it.each([
  ["[Copilot]", ["worked"]],
  ['["copilot[bot]"]', ["worked"]],
  ["[renovate]", []],
])("Copilot's pull request under bots: %s gives the jobs %j", async (bots, expected) => {
  const { endings } = await story({
    files: { "config.yaml": `bots: ${bots}` },
    open: (_, { github }) => github.as("Copilot").openPull(),
  })
  expect(endings).toEqual(expected)
})

describe("under `queue: max`", () => {
  const options = {
    workflow: renderWorkflow({ queue: "max" }),
    files: { "config.yaml": "steer: { enabled: false }" },
    events: Object.fromEntries([100, 150, 200, 250].map((at) => [at, say(`/fs-review check ${at}`)])),
  }
  const answered = Array(4).fill("answered")

  it("no job is cancelled, and the first that waited serves every request", async () => {
    const { endings, fates } = await story(options)
    expect([endings, fates]).toEqual([["worked", "worked", "skipped", "skipped", "skipped"], answered])
  })

  it("the next job to start inherits the requests that a full queue drops", async () => {
    const { endings, fates, messages } = await story({ ...options, faults: { longestQueue: 2 } })
    expect([endings, fates]).toEqual([["worked", "worked", "skipped", "evicted", "evicted"], answered])
    expect(messages.at(-1).text).toContain("Instruction from @writer: check 250")
  })
})

it("starts a stage on its label, though the settings spell that with other spaces and accents", async () => {
  const { results } = await story({
    files: { "docs.yaml": "prompt: Check the manual.\nlabels: [Ve\u0301rifier\u00a0ici]" },
    events: { 1000: ({ writer, item }) => writer.label(item, "vérifier ici") },
  })
  expect(results.map(({ stage }) => stage)).toEqual(["review", "docs"])
})
