import { Effect } from "effect"
import { expect, it } from "vitest"
import { parseScenario } from "../../../src/simulator/scenario/scenario-file.ts"
import { simulate } from "../../../src/simulator/scenario/simulate.ts"

const play = (scenario) =>
  parseScenario({ path: "story.json", text: JSON.stringify({ users: { writer: "write" }, ...scenario }) }).pipe(
    Effect.flatMap(simulate),
    Effect.merge,
    Effect.runPromise,
  )

const open = { at: 0, by: "writer", do: "open" }

it("plays settings, an App, results, files, CI and threads, and gives what people see", async () => {
  const finding = { severity: "low", category: "style", file: "a.js", line: 2, description: "Name it." }
  const { outcome, timeline } = await play({
    app: true,
    steer: { max_steers: 1 },
    settings: { "config.yaml": "stages: [review]", "review.yaml": "prompt: Mind the commas." },
    agent: { results: [{ findings: [finding] }] },
    events: [
      { ...open, files: { "a.js": "one\ntwo\n" }, closes: { title: "Slow", body: "It is slow." } },
      { at: 5, do: "ci", name: "test", conclusion: "failure", log: "1 failed" },
      { at: 1000, by: "writer", do: "reply", thread: 1, body: "Thanks" },
      { at: 2000, by: "writer", do: "resolve", thread: 1 },
      { at: 3000, by: "writer", do: "merge" },
    ],
  })
  expect(outcome.messages[0].text).toMatch(/Mind the commas\.[^]*Closes #1/)
  expect(outcome.threads).toMatchObject([{ path: "a.js", line: 2, startLine: null, resolved: true }])
  expect(outcome.threads[0].comments.slice(0, 2)).toMatchObject([
    { by: "flightsteer[bot]" },
    { by: "writer", body: "Thanks" },
  ])
  expect(outcome.statuses.at(-1)).toMatchObject({
    head: outcome.heads[0],
    context: "flightsteer/review",
    state: "success",
  })
  // The answer in the thread is one more post.
  expect([outcome.pulls, outcome.posts]).toEqual([[], outcome.comments.length + 1])
  expect(timeline.join("\n")).toMatch(/job test ends on \w+: failure[^]*writer merges it/)
})

it("names an event whose thread does not exist", async () => {
  const { message } = await play({ events: [open, { at: 1, by: "writer", do: "resolve", thread: 1 }] })
  expect(message).toBe("The scenario's events[1] names thread 1, but there are 0 at that time.")
})

it("says why a job had failed, when that left an event without its thread", async () => {
  const { message } = await play({
    agent: { results: [{ findings: [{ title: "Wrong" }] }] },
    events: [open, { at: 2000, by: "writer", do: "resolve", thread: 1 }],
  })
  expect(message).toMatch(/there are 0 at that time\. A job had failed before that: [^]*severity/)
})

it.each([
  [true, 1],
  [false, 0],
])("with pullRequestTarget %s, gives a stranger's fork %i reviews", async (pullRequestTarget, reviews) => {
  const { outcome } = await play({
    users: { olga: "read" },
    pullRequestTarget,
    settings: { "config.yaml": "strangers_per_day: 10" },
    events: [{ at: 0, by: "olga", do: "open", fork: true }],
  })
  expect(outcome.results).toHaveLength(reviews)
})
