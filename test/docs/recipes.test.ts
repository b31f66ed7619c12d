import { readFileSync } from "node:fs"
import { Effect } from "effect"
import { describe, expect, it } from "vitest"
import { settingsFromText } from "../../src/layers/local/settings.ts"
import { parseScenario, simulate } from "../../src/testing/index.ts"

/** The files of the recipe under this heading. */
const recipe = (title) => {
  const section = readFileSync("docs/recipes.md", "utf8")
    .split(/^## /m)
    .find((part) => part.startsWith(title))
  const files = [...section.matchAll(/^```yaml\n# \.flightsteer\/(.+)\n([^`]+)/gm)]
  return Object.fromEntries(files.map(([, name, text]) => [name, text]))
}

const load = (title) => Effect.runPromise(settingsFromText(recipe(title)))

const play = async (title, { by = "writer", open, agent }) => {
  const users = { writer: "write", stranger: "none" }
  const text = JSON.stringify({ users, settings: recipe(title), agent, events: [{ at: 0, by, do: "open", ...open }] })
  return (await Effect.runPromise(Effect.flatMap(parseScenario({ path: title, text }), simulate))).outcome
}

const lastStatuses = ({ statuses }) => Object.fromEntries(statuses.map(({ context, state }) => [context, state]))

describe("the recipe", () => {
  it("for an open-source project reviews a stranger's pull request", async () => {
    expect((await play("An open-source project", { by: "stranger" })).results).toMatchObject([{ stage: "review" }])
  })

  it("for a monorepo runs only the stage whose folder changed, and passes both statuses", async () => {
    const outcome = await play("A monorepo", { open: { files: { "web/app.js": "start()\n" } } })
    expect(outcome.results).toMatchObject([{ stage: "web" }])
    expect(lastStatuses(outcome)).toEqual({ "flightsteer/review": "success", "flightsteer/web": "success" })
  })

  it("for a required check fails on a medium finding", async () => {
    const findings = [{ severity: "medium", category: "correctness", file: "a.js", line: 1, description: "It throws." }]
    const outcome = await play("A required check", {
      open: { files: { "a.js": "a()\n" } },
      agent: { results: [{ findings }] },
    })
    expect(lastStatuses(outcome)).toEqual({ "flightsteer/review": "failure" })
  })

  it("for a cheap model keeps the larger one for reviews alone", async () => {
    const { stages } = await load("A cheap model")
    expect(stages.filter(({ agent }) => !agent.model.includes("haiku"))).toMatchObject([
      { stage: "review", smallPush: { model: "claude-haiku-4-5" }, budget: { runUsd: 1, itemUsd: 5 } },
    ])
  })

  it("for Dependabot lists it", async () => {
    expect((await load("Dependabot")).bots.join()).toContain("dependabot")
  })
})
