import { readFileSync } from "node:fs"
import { Deferred, Effect, Either, Exit, Fiber, FiberRef, HashSet, Layer, Logger, Redacted } from "effect"
import { describe, expect, it } from "vitest"
import { renderWorkflow } from "../../src/domain/github/workflow.ts"
import { liveChecks } from "../../src/domain/setup/live-checks.ts"
import { describePlan, planLiveTest } from "../../src/domain/setup/live-plan.ts"
import { renderLiveReport } from "../../src/domain/setup/live-report.ts"
import { githubLayer } from "../../src/layers/github/index.ts"
import { liveRepositoryLayer } from "../../src/layers/github/live-repository.ts"
import { settingsFromText } from "../../src/layers/local/settings.ts"
import { checkAccess, liveTest } from "../../src/programs/commands/live/live-test.ts"
import { Sandbox, SandboxError } from "../../src/services/sandbox.ts"
import { headGone, Workspace } from "../../src/services/workspace.ts"
import { makeWorld } from "../../src/simulator/scenario/world.ts"
import { virtualTime, withSkew } from "../../src/testing/virtual-clock.ts"
import { changing, finding } from "../support/story.ts"

const planOf = (files, workflow = renderWorkflow()) =>
  Effect.map(settingsFromText(files), (settings) => ({ settings, plan: planLiveTest(settings, workflow) }))

/** It finds both faults once it is steered, and calls them fixed once a push has removed them. */
const reviewer =
  ({ faulty: { path: file } }, { seconds = 90, lines = [4, 10] } = {}) =>
  ({ kind, text }, session) => {
    const earlier = [...text.matchAll(/Earlier finding (\w+) \(open\)/g)].map(([, id]) => id)
    const isPush = session.job.run.event.match(/^pull_request(_target)?$/) && session.number > 1
    const found = lines.map((line) =>
      finding(`Secret fault ${line === 4 ? "in the loop" : "of access"}`, line, { file }),
    )
    if (earlier.length > 0) return { seconds: 20, adds: isPush ? { fixed: earlier } : {} }
    return {
      seconds: kind === "cold" ? seconds : 20,
      adds: text.includes(file) || kind === "steer" ? { findings: found } : {},
    }
  }

/** Runs the live test as `maintainer`. `when` acts once, as soon as a line of the timeline or the log holds its words. */
const live = ({
  files = {},
  workflow = renderWorkflow(),
  review,
  when = {},
  token,
  ahead = 0,
  edit,
  ...options
} = {}) =>
  Effect.gen(function* () {
    const { settings, plan: planned } = yield* planOf(files, workflow)
    const plan = Either.getOrThrow(planned)
    const users = { maintainer: "write", reader: "read" }
    const world = yield* makeWorld({ users, settings, workflow, agent: reviewer(plan, review), ...options })
    const { github, model } = world
    const client = {
      repository: model.name,
      apiUrl: github.apiUrl(),
      token: Redacted.make(token?.(github) ?? github.userToken("maintainer")),
      fetch: async (url, init) => edit?.(url, init) ?? github.fetch(url, init),
      patience: "20 seconds",
    }
    const log = []
    const stop = yield* Deferred.make()
    const cues = new Map(Object.entries(when))
    const hear = (text) => {
      for (const [words, act] of cues)
        if (text.includes(words) && cues.delete(words))
          act({ ...world, ctrlC: () => Deferred.unsafeDone(stop, Exit.void) })
    }
    model.listeners.add(({ text }) => hear(text))
    const logger = Logger.make(({ message }) => hear(log[log.push([message].flat().join(" ")) - 1]))
    const test = yield* Effect.zipRight(checkAccess, liveTest(plan)).pipe(
      Effect.provide(Layer.merge(githubLayer(client), liveRepositoryLayer(client))),
      Effect.locally(FiberRef.currentLoggers, HashSet.make(logger)),
      withSkew(ahead),
      Effect.fork,
    )
    yield* Effect.fork(Effect.zipRight(stop, Fiber.interrupt(test)))
    const exit = yield* Fiber.await(test)
    const minutes = (model.now() - world.startedAt) / 60_000
    yield* Effect.sleep("10 seconds")

    const report = Exit.isSuccess(exit) ? exit.value : undefined
    const having = (status) => report?.checks.filter((row) => row.status === status).map(({ name }) => name)
    const branch = /flightsteer-live-check-\w+/.exec(log.join())?.[0]
    const left = [
      ...(branch && model.repository.tip(branch) ? ["branch"] : []),
      ...[...model.items.values()].filter(({ closedAt }) => closedAt === undefined).map(() => "pull request"),
      ...[...model.runs.values()].filter(({ conclusion }) => conclusion === undefined).map(() => "run"),
    ]
    const row = (name) => report.checks.find((row) => row.name === name)
    return { ...world, exit, report, log, left, minutes, branch, row, held: having("held"), failed: having("failed") }
  }).pipe(Effect.scoped, Effect.provide(virtualTime()), Effect.runPromise)

const observable = liveChecks
  .filter(({ judge }) => !judge({ plan: { harness: { sandbox: {}, steer: {} } } }).note.startsWith("It needs"))
  .map(({ name }) => name)
const without = (...names) => observable.filter((name) => !names.includes(name))

const maxQueue = renderWorkflow({ queue: "max" })
const target = renderWorkflow({ pullRequestTarget: true })

describe("doctor --live, where the assumptions hold", () => {
  it("finds that each one holds, shows its progress, and leaves nothing behind", async () => {
    const { report, held, left, log, sessions, model } = await live()
    expect(held).toEqual(without("target", "queue"))
    expect(report).toMatchObject({ ok: true, cleanedUp: true, stopped: undefined })
    expect(left).toEqual([])
    expect(log.flatMap((line) => /^\d\/5|^Cleaning up/.exec(line) ?? [])).toEqual([
      ...["1/5", "2/5", "3/5", "4/5", "5/5"],
      "Cleaning up",
    ])
    expect(model.repository.log(model.items.get(1).pull.start, "main")).toEqual([])
    // The plan promises about three passes and 15 jobs.
    const jobs = [...model.runs.values()].flatMap(({ jobs }) => jobs.filter(({ startedAt }) => startedAt))
    expect(sessions).toHaveLength(3)
    expect(Math.abs(jobs.length - 15)).toBeLessThan(3)
  })

  it("does so under queue: max and pull_request_target, with an App, in a monorepo, and on a wrong clock", async () => {
    const { held, report } = await live({
      workflow: renderWorkflow({ queue: "max", pullRequestTarget: true }),
      files: { "review.yaml": "paths: [services/billing/**]" },
      app: true,
      ahead: 600_000,
    })
    expect([held, report.ok]).toEqual([without("eviction"), true])
  })

  it("blames nothing on a review that is too quick to steer, and has no finding", async () => {
    const { report, row } = await live({ review: { seconds: 0, lines: [] }, routeTakes: () => 11 })
    expect(report.ok).toBe(true)
    expect(row("steering")).toMatchObject({ status: "unobserved", note: expect.stringContaining("too soon") })
    for (const name of ["replies", "two-replies", "resolve"]) expect(row(name).note).toContain("The model")
  })

  it("does not judge what the settings switch off", async () => {
    const off = "steer: { enabled: false }\nreplies: false\nwarm_start: false\nsandbox: host"
    const { report, row } = await live({ files: { "review.yaml": off } })
    expect(report.ok).toBe(true)
    for (const name of ["steering", "replies", "force-push"]) expect(row(name).note).toContain("switched off")
    expect(row("sandbox").status).toBe("unobserved")
  })

  it("outlasts an outage of a minute", async () => {
    let down = () => false
    const { report } = await live({
      faults: { call: ({ login }) => (login === "maintainer" && down() ? { kind: "error", status: 503 } : undefined) },
      when: {
        "Stage review of run 1 starts": ({ model }) => {
          const until = model.now() + 60_000
          down = () => model.now() < until
        },
      },
    })
    expect(report.ok).toBe(true)
  })
})

const failingSandbox = (message) => () => changing(Sandbox, () => ({ open: () => new SandboxError({ message }) }))
const answering =
  (status, pattern, method = "GET") =>
  (url, init) =>
    pattern.test(`${url} ${init.body}`) && init.method === method ? Response.json({}, { status }) : undefined
const stale = (seconds) => {
  let now
  return {
    faults: { listing: (runs) => runs.filter(({ createdAt }) => now() - createdAt > seconds * 1000) },
    when: { "1/5": ({ model }) => (now = model.now) },
  }
}

/** The row, how its assumption is broken, what the note says, and the other rows that fail with it. */
const breakages = [
  ["start", { faults: { event: () => "no-run" } }, "No run began"],
  ["start", { faults: { event: () => "needs-approval" } }, "approval"],
  ["start", { routeTakes: () => 3000 }, "Route did not end"],
  ["target", { workflow: target, faults: { event: () => "no-jobs" } }, "no jobs", ["start"]],
  ["environment", { faults: { refusesJob: ({ key }) => key === "reading" } }, "before it got a runner"],
  [
    "graphql",
    {
      faults: { call: ({ job, route }) => (job && route === "/graphql" ? { kind: "error", status: 500 } : undefined) },
    },
    "could not read",
    ["result"],
  ],
  ["sandbox", { layers: failingSandbox("The bubblewrap sandbox cannot start: no.") }, "could not start", ["result"]],
  ["result", { agent: () => ({ seconds: 5, fault: "fails" }) }, "failed"],
  ["result", { agent: () => ({ seconds: 5000 }) }, "did not end in time"],
  ["run-name", { faults: { titleDelay: ({ action }) => (action === "opened" ? 30_000 : 0) } }, "another title"],
  ["listing", stale(45), "missing"],
  ["listing", stale(Infinity), "never listed", ["replies"]],
  ["waiting", { faults: { hidesWaitingJobs: true } }, "not listed", ["steering"]],
  ["eviction", { faults: { namesEvictedRunner: true } }, "runner's name"],
  ["queue", { workflow: maxQueue, faults: { longestQueue: 1 } }, "cancelled"],
  ["steering", { faults: { event: ({ name }) => (name === "issue_comment" ? "no-run" : undefined) } }, "no answer"],
  [
    "steering",
    { agent: ({ kind }) => (kind === "steer" ? { seconds: 0, fault: "never-consumes" } : { seconds: 120 }) },
    "later one",
  ],
  ["dispatch", { faults: { event: ({ name }) => (name === "workflow_dispatch" ? "no-run" : undefined) } }, "No run"],
  ["dispatch", { workflow: renderWorkflow().replace(/ {2}workflow_dispatch:[^]*?\n\n/, "\n") }, "refused"],
  ["ci", { faults: { listing: (runs, _, ofOneHead) => (ofOneHead ? [] : runs) } }, "head_sha"],
  ["ci", { edit: answering(404, /\/logs/) }, "no log"],
  ["pending-review", { faults: { pendingReview: "takes-any-line" } }, "outside"],
  ["replies", { faults: { event: ({ name }) => (name.includes("review") ? "no-run" : undefined) } }, "no run"],
  ["two-replies", { faults: { pendingReview: "needs-a-body" } }, "refused"],
  ["etag", { faults: { doorbell: "always-rings" } }, "no 304"],
  ["etag", { faults: { doorbell: "misses-pushes" } }, "after a push"],
  [
    "force-push",
    {
      layers: () =>
        changing(Workspace, ({ open }) => ({
          open: (options) =>
            Effect.map(open(options), (checkout) => ({
              ...checkout,
              interdiff: (from, to) => (from.head === to.head ? checkout.interdiff(from, to) : headGone(from.head)),
            })),
        })),
    },
    "cold",
  ],
  [
    "resolve",
    { workflow: renderWorkflow().replace("contents: write # GitHub asks", "contents: read #") },
    "stayed open",
  ],
  ["stale-review", { edit: answering(404, /\/reviews .*"COMMENT"/, "POST") }, "another error"],
]

describe("doctor --live, with one assumption broken", () => {
  it.each(breakages.map(([name, options, note, others = []]) => [name, note, options, others]))(
    "fails %s: %s",
    async (name, note, options, others) => {
      const { report, failed, row, left, minutes, model, branch } = await live(options)
      const { remedy } = liveChecks.find((check) => check.name === name)
      expect(row(name)).toMatchObject({ status: "failed", note: expect.stringContaining(note), remedy })
      expect(new Set(failed)).toEqual(new Set([name, others].flat()))
      expect([report.ok, report.cleanedUp, left, minutes < 60]).toEqual([false, true, [], true])

      const printed = renderLiveReport(report, "") + JSON.stringify(report)
      expect(printed).toContain(remedy)
      const heads = model.items.get(1).pull.heads.map(({ sha }) => sha.slice(0, 7))
      for (const secret of ["acme", "widgets", "maintainer", "Secret", "ghp_", "github.invalid", branch, ...heads])
        expect(printed).not.toContain(secret)
    },
  )

  it("has broken each one that can be observed", () =>
    expect(new Set(breakages.map(([name]) => name))).toEqual(new Set(observable)))
})

describe("doctor --live cleans up", () => {
  it.each(["1/5", "opens a pull request", "Started on", "waits in the queue", "4/5", "5/5"])(
    "after Ctrl-C at: %s",
    async (words) => {
      const { exit, left, log } = await live({
        when: { [words]: ({ ctrlC }) => ctrlC() },
        faults: { latency: () => 400 },
      })
      expect([Exit.isInterrupted(exit), left, log.at(-1)]).toEqual([true, [], expect.stringMatching(/^Cleaning up/)])
    },
  )

  it.each(["/git/refs", "/pulls"])("after the answer to POST %s was lost", async (lost) => {
    const call = ({ route, writes }) => (writes && route === lost ? { kind: "lost-answer", as: "502" } : undefined)
    const { report, left } = await live({ faults: { call } })
    expect([report.ok, report.stopped, left]).toEqual([false, expect.stringContaining("A call to GitHub failed"), []])
  })

  it("after someone has closed the pull request", async () => {
    const close = ({ github, model }) => github.as("maintainer").close(model.items.get(1))
    const { report, left, failed } = await live({ when: { "waits in the queue": close } })
    expect([report.stopped, failed, left]).toEqual(["Someone closed the pull request.", [], []])
  })

  it("but leaves the runs of other pull requests alone", async () => {
    const { model } = await live({
      when: {
        "3/5": ({ github }) => github.as("maintainer").openPull(),
        "Route of run 2 ends": ({ ctrlC }) => ctrlC(),
      },
    })
    const [other] = [...model.runs.values()].filter(({ cause }) => cause.item.number === 2)
    expect([other.conclusion, model.items.get(2).closedAt]).toEqual([undefined, undefined])
  })

  it("or says what is left, if GitHub is down", async () => {
    let down = false
    const { report, log, branch } = await live({
      faults: { call: ({ login }) => (down && login === "maintainer" ? { kind: "error", status: 503 } : undefined) },
      when: { "waits in the queue": () => (down = true) },
    })
    expect(report).toMatchObject({ ok: false, cleanedUp: false, stopped: expect.stringContaining("unavailable") })
    expect(log.join()).toContain(`Delete the branch ${branch} yourself`)
  })

  it("and claims no leftovers where it could make nothing", async () => {
    const { report } = await live({ edit: (url, init) => answering(403, /git\/refs/, init.method)(url, init) })
    expect(report).toMatchObject({ ok: false, cleanedUp: true, stopped: expect.stringContaining("forbidden") })
  })
})

describe("doctor --live writes nothing", () => {
  it.each([
    ["cannot push", { token: (github) => github.userToken("reader") }],
    ["a bot's", { token: (github) => github.jobToken({ "*": "write" }) }],
    ["Push it to the default branch", { edit: answering(404, /actions\/workflows/) }],
  ])("if it has to say: %s", async (words, options) => {
    const { exit, model } = await live(options)
    expect(exit.cause.error.message).toContain(words)
    expect(model.ledger.filter(({ writes }) => writes)).toEqual([])
  })

  it.each([
    [{ "config.yaml": "kill_switch: true" }, "kill_switch"],
    [{ "review.yaml": "events: [pull_request.opened]" }, "No review stage"],
    [{ "review.yaml": 'paths: ["*.py"]' }, "would not read"],
    [{ "review.yaml": 'omit: ["*.js"]' }, "would not read"],
  ])("under the settings %j", async (files, words) =>
    expect((await Effect.runPromise(planOf(files))).plan.left).toContain(words),
  )
})

it("states the repository's own caps, and the other stages that will run", async () => {
  const docs = "prompt: Read the docs.\nevents: [pull_request.opened]"
  const { plan } = await Effect.runPromise(planOf({ "review.yaml": "budget: { run_usd: 2 }", "docs.yaml": docs }))
  expect(describePlan(plan.right, "acme/widgets")).toMatch(/acme\/widgets[^]*stops at \$2,[^]*starts: docs/)
})

it("has the same rows as docs/live-checks.md", () => {
  const page = readFileSync("docs/live-checks.md", "utf8")
  const rows = [...page.matchAll(/^\| ([a-z].*)\|$/gm)].map(([, row]) => row.split("|").map((cell) => cell.trim()))
  expect(
    rows.map(([name, assumption, remedy, needs]) => [name, assumption, remedy, needs && `It needs ${needs}.`]),
  ).toEqual(
    liveChecks.map(({ name, assumption, remedy, judge }) => [
      ...[name, assumption, remedy],
      observable.includes(name) ? undefined : judge({}).note,
    ]),
  )
})
