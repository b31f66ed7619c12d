import { Array as Arr, Effect } from "effect"
import { describe, expect } from "vitest"
import { settingsFromText } from "../../src/layers/local/settings.ts"
import { createsContent } from "../../src/simulator/github/api/rate-limits.ts"
import { outcomeOf } from "../../src/simulator/scenario/outcome.ts"
import { makeWorld } from "../../src/simulator/scenario/world.ts"
import { virtually } from "../simulator/github/fixture.ts"

const finding = {
  severity: "high",
  category: "logic",
  file: "src/pull-1/change-1.ts",
  line: 3,
  description: "It divides by zero.",
}

/** `spend` stands for the repository's other jobs, and uses up requests of the limit that they share. */
const repository = Effect.fnUntraced(function* (options = {}) {
  const world = yield* makeWorld({
    users: { writer: "write" },
    settings: yield* settingsFromText({}),
    agent: ({ kind }) => ({ seconds: kind === "cold" ? 600 : 60 }),
    ...options,
  })
  const { github, model } = world
  const authorization = `token ${github.jobToken({ "*": "read" })}`
  const spend = (count) => {
    for (const n of Arr.range(1, count)) {
      const url = new URL(`${github.apiUrl()}/repos/${model.name}/${n % 2 ? "labels" : "collaborators/ann/permission"}`)
      github.api({ method: "GET", url, header: (name) => ({ authorization })[name], body: "" }).answer()
    }
  }
  const calls = (test) => model.ledger.filter((call) => call.job !== undefined && test(call))
  return { world, spend, calls, writer: github.as("writer") }
})

describe("a busy repository", () => {
  virtually("spends under a 200th of each limit on a push, and posts through the API with more left", function* () {
    const { world, spend, calls, writer } = yield* repository({
      agent: ({ kind }) => ({ seconds: 60, adds: kind === "cold" ? { findings: [finding] } : undefined }),
    })
    spend(400)
    const pull = writer.openPull()
    for (const at of [300, 600, 900]) yield* Effect.map(world.at(at), () => writer.push(pull))
    yield* world.actions.idle

    const { results, heads, statuses, threads, comments } = outcomeOf(world, pull)
    expect(results.map(({ head }) => head)).toEqual(heads)
    expect(statuses.map(({ head, state }) => [head, state])).toEqual(heads.map((head) => [head, "failure"]))
    expect(threads).toMatchObject([{ path: finding.file, line: 3 }])
    expect(comments.filter(({ body }) => body.includes(`done for ${heads[3].slice(0, 7)}`))).toHaveLength(1)
    expect(calls(({ cost }) => cost === "counted").length).toBeLessThanOrEqual(4 * 3)
    expect(calls(({ cost }) => cost === "graphql").length).toBeLessThanOrEqual(4 * 5)
    expect(calls((call) => createsContent(call) && call.route !== "/graphql")).toHaveLength(4)
  })

  virtually("reads the jobs of a push's run once, when its stage job can be listed", function* () {
    const { world, spend, calls, writer } = yield* repository()
    spend(400)
    const pull = writer.openPull()
    yield* Effect.map(world.at(300), () => writer.push(pull))
    yield* world.actions.idle
    expect(outcomeOf(world, pull).jobs.map(({ outcome }) => outcome)).toEqual(["worked", "skipped"])
    // The other read is of the job's own run.
    expect(calls(({ cost, route }) => cost === "counted" && route.endsWith("/jobs"))).toHaveLength(2)
  })

  virtually("with an App leaves the job's limit only the role and the status of a push", function* () {
    const { world, spend, calls, writer } = yield* repository({ app: true })
    spend(400)
    const pull = writer.openPull()
    yield* Effect.map(world.at(900), () => writer.push(pull))
    yield* world.actions.idle
    const later = calls(
      ({ at, cost, login }) => at > world.startedAt + 900_000 && cost === "counted" && login === "github-actions[bot]",
    )
    expect(later.map(({ route }) => route)).toEqual(["/collaborators/{login}/permission", "/statuses/{sha}"])
    expect(outcomeOf(world, pull).results).toHaveLength(2)
  })

  virtually("starts no agent on the reserve, says so, and then reviews the newest head once", function* () {
    const { world, spend, calls, writer } = yield* repository()
    spend(800)
    const pull = writer.openPull()
    yield* Effect.map(world.at(600), () => writer.push(pull))
    expect(pull.comments[0].body).toMatch(/Waiting for GitHub's rate limit.* Work starts at 01:0\d UTC/)
    yield* world.actions.idle
    const { messages, results, heads } = outcomeOf(world, pull)
    expect(messages[0].at).toBeGreaterThan(3600)
    expect(results.map(({ head }) => head)).toEqual([heads[1]])
    expect(calls(({ limited }) => limited)).toEqual([])
  })

  virtually("publishes a finished result at the reset, and wakes the other jobs one by one", function* () {
    const { world, spend, calls, writer } = yield* repository()
    const first = writer.openPull()
    yield* world.at(300)
    const others = Arr.makeBy(3, () => writer.openPull())
    yield* Effect.map(world.at(320), () => spend(1000))
    yield* world.actions.idle

    const resetsAt = 15 + 3600
    const finished = calls(
      ({ at, cost, route }) => at > world.startedAt + 320_000 && cost !== "free" && route === "/statuses/{sha}",
    )
    expect(outcomeOf(world, first).results).toHaveLength(1)
    expect((finished[0].at - world.startedAt) / 1000).toBeLessThan(resetsAt + 5)
    const starts = others.map((pull) => outcomeOf(world, pull).messages[0].at).toSorted((a, b) => a - b)
    const gaps = Arr.zipWith([resetsAt, ...starts], starts, (before, at) => at - before)
    expect(Math.min(...gaps)).toBeGreaterThan(20)
  })
})
