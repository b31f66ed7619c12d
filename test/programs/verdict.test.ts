import { describe, expect, it } from "vitest"
import { finding, inTurn, push, say, story } from "../support/story.ts"

const verdicts = { "review.yaml": "review: { approve: true, block: true }" }
const critical = finding("The token is written to the log.", 1, { severity: "critical" })
const low = finding("The name is misleading.", 2, { severity: "low" })
const states = ({ statuses }) => statuses.map(({ state }) => state)
const lastOn = ({ statuses, heads }) => heads.map((head) => statuses.findLast((one) => one.head === head)?.state)
const texts = ({ item }) => item.threads.map(({ posts }) => posts[0].body.split("\n").at(-1))
const resolveAndPush =
  (by = "writer") =>
  ({ github, writer, item }) => [github.as(by).resolve(item, item.threads[0]), writer.comment(item, "/fs-review")]

describe("the commit status", () => {
  it.each([
    ["", [], "success", "No open findings"],
    ["", [low], "success", "1 open finding: 1 low"],
    ["", [low, critical], "failure", "2 open findings: 1 critical, 1 low"],
    ["", [finding("It is wrong.")], "failure", "1 open finding: 1 high"],
    ["fail_on: critical", [finding("It is wrong.")], "success", "1 open finding: 1 high"],
    ["fail_on: low", [low], "failure", "1 open finding: 1 low"],
    ["fail_on: never", [critical], "success", "1 open finding: 1 critical"],
  ])("under {%s} follows from the findings", async (keys, findings, state, description) => {
    const { statuses } = await story({
      files: { "review.yaml": `review: { ${keys} }` },
      layers: inTurn({ action: "approve", findings }),
    })
    expect(statuses).toMatchObject([{ state: "pending" }, { state, description }])
  })

  it("says that changed files were left out", async () => {
    const { statuses } = await story({
      open: (writer) => writer.openPull({ files: { "a.js": "a\n", "yarn.lock": "b\n" } }),
    })
    expect(statuses.at(-1)?.description).toBe("No open findings. 1 changed file left out")
  })

  it("stays red over later reviews and a rebase, until the finding is fixed", async () => {
    const fixed = []
    const played = await story({
      layers: inTurn({ findings: [critical] }, {}, { fixed }),
      events: {
        1000: push(),
        2000: push({ sameDiff: true }),
        3000: ({ writer, item }) => [
          fixed.push(/finding (\w+)/.exec(item.threads[0].posts[0].body)?.[1]),
          writer.push(item),
        ],
      },
    })
    expect(lastOn(played)).toEqual(["failure", "failure", "failure", "success"])
  })

  it("moves with a steer", async () => {
    const played = await story({ events: { 100: push() } })
    expect([states(played), lastOn(played)]).toEqual([
      ["pending", "pending", "error", "success"],
      ["error", "success"],
    ])
  })

  it.each([
    ["fails", { agent: () => ({ seconds: 60, fault: "fails" }) }],
    ["is stopped", { events: { 100: say("/fs-cancel") } }],
    ["is cancelled", { events: { 100: ({ actions, jobs }) => actions.cancel(jobs[0].run) } }],
    ["loses its item", { events: { 100: ({ writer, item }) => writer.close(item) } }],
  ])("ends as an error when the review %s", async (_, happenings) => {
    expect(states(await story(happenings))).toEqual(["pending", "error"])
  })

  it("is an error for a head that the item's budget cannot pay for", async () => {
    const played = await story({
      files: { "config.yaml": "budget: { item_usd: 0.3 }" },
      agent: () => ({ seconds: 600 }),
      events: { 1000: push() },
    })
    expect(lastOn(played).at(-1)).toBe("error")
  })

  it("is mended by the next job after a kill, also by one that has nothing to do", async () => {
    const kill =
      (index) =>
      ({ actions, jobs }) =>
        actions.kill(jobs[index])
    expect(lastOn(await story({ events: { 100: kill(0), 1000: push() } }))).toEqual(["error", "success"])
    const label = ({ writer, item }) => writer.label(item, "ready-for-review")
    const idle = await story({
      events: { 1: label, 1000: say("/fs-review"), 1050: kill(2), 2000: say("/fs-cancel review") },
    })
    expect(states(idle)).toEqual(["pending", "success", "pending", "success"])
  })

  it("does not stay green under another base", async () => {
    const retarget = ({ model, writer, item }) => [
      model.repository.setRef("release", model.repository.tip("main")),
      writer.retarget(item, "release"),
    ]
    const agent = (_, { number }) => ({ seconds: 60, fault: number === 2 ? "fails" : undefined })
    expect(states(await story({ agent, events: { 1000: retarget } }))).toEqual([
      "pending",
      "success",
      "pending",
      "error",
    ])
  })
})

describe("approving and blocking", () => {
  const reviewed = async (results, options) =>
    (await story({ files: verdicts, app: true, layers: inTurn(...results), ...options })).item.reviews.map(
      ({ state }) => state,
    )

  it("follow the findings, whatever the model chose", async () => {
    expect(await reviewed([{ action: "approve", findings: [critical] }])).toEqual(["CHANGES_REQUESTED"])
    expect(await reviewed([{ action: "request-changes", findings: [low] }])).toEqual(["COMMENTED"])
    expect(await reviewed([{ action: "approve", findings: [low] }])).toEqual(["APPROVED"])
  })

  it("keep a block while its finding is open", async () => {
    const states = await reviewed([{ findings: [critical] }, { action: "approve" }], { events: { 1000: push() } })
    expect(states).toEqual(["DISMISSED", "CHANGES_REQUESTED"])
  })
})

describe("a finding", () => {
  const rounding = finding("The total is not rounded before it is stored.")

  it("is posted once, and two faults on one line stay two", async () => {
    const tax = finding("The tax is not rounded before it is stored.")
    expect(texts(await story({ layers: inTurn({ findings: [rounding, tax, rounding] }) }))).toEqual([
      rounding.description,
      tax.description,
    ])
  })

  it("stays resolved when it comes back in other words, but not when it comes back graver", async () => {
    const reworded = { ...rounding, line: 2, description: "The total isn't rounded before it's stored" }
    const events = { 1000: resolveAndPush() }
    const same = await story({
      layers: inTurn({ findings: [{ ...rounding, remediation: "Use Math.round." }] }, { findings: [reworded] }),
      events,
    })
    expect([same.item.threads.length, lastOn(same)]).toEqual([1, ["success"]])
    const graver = await story({
      layers: inTurn({ findings: [rounding] }, { findings: [{ ...reworded, severity: "critical" }] }),
      events,
    })
    expect([graver.item.threads.length, lastOn(graver)]).toEqual([2, ["failure"]])
  })

  it("counts with its new severity when it is reported as graver", async () => {
    const played = await story({
      layers: inTurn({ findings: [low] }, { findings: [{ ...low, severity: "high" }] }),
      events: { 1000: push() },
    })
    expect([played.item.threads.length, lastOn(played)]).toEqual([1, ["success", "failure"]])
    expect(played.item.reviews[1].body).toContain("is now **high**")
  })

  it("is open again when it comes back after a fix, even if its old thread is resolved", async () => {
    const fixed = []
    const played = await story({
      layers: inTurn({ findings: [rounding] }, { fixed }, { findings: [rounding] }),
      events: {
        1000: ({ writer, item }) => [
          fixed.push(/finding (\w+)/.exec(item.threads[0].posts[0].body)?.[1]),
          writer.push(item),
        ],
        2000: ({ writer, item }) => [writer.resolve(item, item.threads[0]), writer.push(item)],
      },
    })
    expect([played.item.threads.length, lastOn(played)]).toEqual([2, ["failure", "success", "failure"]])
  })

  it.each([
    ["outsider", "failure"],
    ["helper[bot]", "failure"],
    ["writer", "success"],
  ])("on a fork of the outsider's, resolved by %s, gives %s", async (by, state) => {
    const played = await story({
      open: (_, { github }) => github.as("outsider").openPull({ fork: true }),
      layers: inTurn({ findings: [critical] }, {}),
      events: { 10: say("/fs-review"), 1000: resolveAndPush(by) },
    })
    expect(lastOn(played)).toEqual([state])
  })
})

describe("a request with text", () => {
  const events = { 100: say("/fs-review check the migration"), 200: say("/fs-review and the `@all` index") }

  it("is shown with its answer", async () => {
    const answers = [
      { request: 2, text: "The index is unused." },
      { request: 1, text: "It is safe." },
    ]
    const { item, fates } = await story({ layers: inTurn({ answers }), events })
    expect(item.reviews[0].body).toMatch(
      /request\]\(#issuecomment-\d+\): `check the migration`\n\nIt is safe\.\n\n> .*and the `@all` index.*\n\nThe index is unused\./,
    )
    expect(fates).toEqual(["answered", "answered"])
  })

  it("is asked about again, and is then left to its own job, where it fails", async () => {
    const { messages, fates, results } = await story({
      layers: inTurn({ answers: [{ request: 1, text: " " }] }),
      events: { 100: events[100] },
    })
    expect(messages[2].text).toMatch(/^Runner note:[^]*none to these instructions, counted from 1: 1/)
    expect([fates, results.length]).toEqual([["failed"], 2])
  })

  it("needs no answer under a schema that has none, or if it only asks for a full pass", async () => {
    const files = {
      "review.yaml": "validation_loop: { schema: own.json }",
      "own.json": '{"properties":{"answers":{"type":"string"}}}',
    }
    expect((await story({ files, layers: inTurn({ answers: "its own" }), events })).fates).toEqual([
      "answered",
      "answered",
    ])
    expect((await story({ layers: inTurn({ answers: [] }), events: { 1000: say("/fs-review full") } })).fates).toEqual([
      "answered",
    ])
  })
})

describe("a review that GitHub refuses over a line", () => {
  const findings = [1, 2, 3, 4, 5].map((line) => finding(`Fault ${line}.`, line))
  const unresolvableLine = ({ line }) => line === 2 || line === 5

  it("is posted once, with every other comment inline", async () => {
    const played = await story({ files: verdicts, layers: inTurn({ findings }), faults: { unresolvableLine } })
    expect(texts(played)).toEqual(["Fault 1.", "Fault 3.", "Fault 4."])
    expect(played.item.reviews).toMatchObject([
      { state: "CHANGES_REQUESTED", body: expect.stringMatching(/Fault 2[^]*Fault 5/) },
    ])
    expect(played.log).toMatch(/Could not review #1: .*422/)
  })

  it.each([
    ["the pull request is closed", ({ writer, item }) => writer.close(item)],
    ["the run is cancelled", ({ actions, jobs }) => actions.cancel(jobs.at(-1).run)],
  ])("is not tried again if %s meanwhile, and its request is cancelled", async (_, stop) => {
    const played = await story({
      open: (writer) => writer.openPull({ draft: true }),
      events: { 10: say("/fs-review") },
      cues: { "Could not review": stop },
      layers: inTurn({ findings }),
      faults: { unresolvableLine },
    })
    expect([played.results, played.fates, lastOn(played)]).toEqual([[], ["cancelled"], ["error"]])
  })

  it("is not posted again if its body landed, and gets its findings into that body", async () => {
    const played = await story({
      layers: inTurn({ findings }),
      faults: { unresolvableLine, keepsRefusedBody: () => true },
    })
    expect(played.item.reviews).toMatchObject([{ body: expect.stringMatching(/Fault 1[^]*Fault 5/) }])
    expect(lastOn(played)).toEqual(["failure"])
  })
})
