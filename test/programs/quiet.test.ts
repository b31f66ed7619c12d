import { describe, expect, it } from "vitest"
import { describeActivity } from "../../src/domain/agent/activity.ts"
import { withoutMarkers } from "../../src/domain/item/thread.ts"
import { push, say, story } from "../support/story.ts"

const versionsOf = (post) => [...post.edits.map(({ before }) => before), post.body].map(withoutMarkers)

const failsIn =
  (session) =>
  (_, { number }) => ({ seconds: 60, fault: number === session ? "fails" : undefined })

describe("what people are told", () => {
  it("takes three posts for an opening, a push and a rebase", async () => {
    const { posts, marked } = await story({ events: { 1000: push(), 2000: push({ sameDiff: true }) } })
    expect([posts, marked("status").length]).toEqual([3, 1])
  })

  it("takes no post from an unused stage for a bare /fs-cancel, and that stage works when it is asked later", async () => {
    const stopped = await story({ events: { 100: say("/fs-cancel") } })
    expect([stopped.posts, stopped.fates]).toEqual([1, ["cancelled"]])
    const asked = await story({ events: { 100: say("/fs-cancel"), 1000: say("/fs-ask why?") } })
    expect([asked.fates, asked.results.map(({ stage }) => stage)]).toEqual([["cancelled", "answered"], ["ask"]])
  })

  it("has a word from a stage that a /fs-cancel names, or that a command has just asked for", async () => {
    const named = await story({ events: { 1000: say("/fs-cancel ask") } })
    expect(named.marked("status").at(-1).body).toContain("stopped on request")
    const asked = await story({ events: { 1000: say("/fs-ask why?"), 1001: say("/fs-cancel") } })
    expect([asked.marked("status").length, asked.results.length]).toEqual([2, 1])
  })

  it("has none of our inner words", async () => {
    const { item, statuses } = await story({
      agent: ({ kind }, { number }) => ({
        seconds: kind === "cold" ? 600 : 60,
        fault: number === 4 ? "fails" : undefined,
      }),
      events: {
        100: push(),
        200: push({ sameDiff: true }),
        1000: say("/fs-review check it"),
        2000: say("/fs-review full"),
        3000: say("/fs-review again"),
        4000: push(),
        4050: say("/fs-cancel"),
      },
    })
    const all = [...[...item.comments, ...item.reviews].flatMap(versionsOf), ...statuses.map((one) => one.description)]
    expect(all.join("\n")).not.toMatch(
      /\b(?:cold|warm|absorbed|owed|receipt|ledger|fate|harness|brief|evicted|item)\b/i,
    )
  })
})

describe("a failure", () => {
  it("is told below a command that came after the status comment, and stays there", async () => {
    const { item, marked } = await story({ agent: failsIn(2), events: { 1000: say("/fs-review why?"), 2000: push() } })
    const [, command, notice] = item.comments
    expect(marked("failure")).toEqual([notice])
    expect(notice.body).toMatch(new RegExp(`failed\\. .*scripted model[^]*#issuecomment-${command.id}`))
  })

  it("takes no post of its own where the status comment follows the command", async () => {
    const played = await story({ agent: failsIn(2), events: { 1000: say("/fs-fix it") } })
    expect(played.marked("failure")).toEqual([])
    expect(played.item.comments.at(-1).body).toContain("failed.")
  })

  it("of a push's review shows in the head's status and the status comment", async () => {
    const { posts, statuses, marked } = await story({ agent: failsIn(2), events: { 1000: push() } })
    expect([posts, statuses.at(-1)?.state]).toEqual([2, "error"])
    expect(marked("status")[0].body).toContain("failed.")
  })

  it("of a killed job is told by the next one", async () => {
    const kill = ({ actions, jobs }) => actions.kill(jobs[1])
    const { marked } = await story({ events: { 1000: say("/fs-review why?"), 1060: kill, 2000: push() } })
    expect(marked("status")[0].body).toMatch(/request\]\(#issuecomment-\d+\): (?:failed|answered)/)
  })
})

describe("a long run", () => {
  it("says what it has spent, every three minutes at most, and no longer once it is done", async () => {
    const [status] = (await story({ agent: () => ({ seconds: 1000 }) })).marked("status")
    const reports = versionsOf(status).flatMap((body, index) =>
      /The agent is thinking\. So far: \$[\d.]+, [\d,]+ tokens\./.test(body) ? status.edits[index - 1].at : [],
    )
    expect(reports.slice(1).map((at, index) => at - reports[index] >= 180_000)).toEqual([true, true, true, true])
    expect(status.body).not.toContain("So far")
  })

  it("leaves its cost on record if it is killed", async () => {
    const { newest } = await story({ events: { 500: ({ actions, jobs }) => actions.kill(jobs[0]), 1000: push() } })
    expect(newest.before.cost.usd).toBeGreaterThan(0)
  })

  it.each([
    ["Read", '{"file_path":"/work/src/a.ts"}', "reading `src/a.ts`"],
    ["read", '{"path":"/home/sk-secret"}', "reading a file"],
    ["fileChange", "/work/a.ts /work/b.ts", "editing `a.ts`"],
    ["Bash", '{"command":"npm test"}', "running tests"],
    ["commandExecution", "echo @everyone sk-secret", "running a command"],
    ["Grep", '{"pattern":"x"}', "searching the code"],
    ["@everyone", "{}", "using a tool"],
  ])("describes a call of %s with %s in our own words", (name, input, words) => {
    expect(describeActivity({ name, input }, ["a.ts", "src/a.ts"])).toBe(words)
  })
})
