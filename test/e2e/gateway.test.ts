import { readFileSync } from "node:fs"
import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { runtimes } from "../../src/layers/runtime/index.ts"
import { installJobTools } from "../../src/simulator/demo/job-tools.ts"
import * as widgets from "../../src/simulator/demo/widgets.ts"
import { Move } from "../../src/testing/scripted-model.ts"
import { serve } from "../support/loopback.ts"
import { cleanReview, endings, installFirst, liveWorld, receipts, runtimeNamed, withRuntime } from "./live.ts"

/** Set it to 120 for the whole trial, which adds a fix. */
const overloadSeconds = Number(process.env.OVERLOAD_SECONDS ?? 0)

const ask = Effect.fnUntraced(function* (context, stage, config) {
  const tools = yield* installJobTools(runtimeNamed(config.runtime ?? "claude"), process.env)
  const world = yield* liveWorld(context, { tools, config: { sandbox: "host", ...config } })
  const pull = world.author.openPull({ ...widgets.opening, draft: true })
  world.maintainer.comment(pull, `/fs-${stage} please`)
  return { ...world, outcome: world.outcome(pull) }
})

const said = ({ comments }) => comments.map(({ body }) => body).join("\n")

/** Of one reply with the runtime's default model: 1,000 tokens in and 10 out. */
const usd = { claude: 0.0042, codex: 0.0084, pi: 0.0042, opencode: 0.0042 }

for (const { name: runtime, mode } of runtimes)
  withRuntime(runtime, `${runtime} ${mode}`, () => {
    installFirst(runtime)

    for (const stage of overloadSeconds > 0 ? ["review", "fix"] : ["review"])
      it.scopedLive(
        `a ${stage} outlasts an overload, says so, and costs what was served`,
        (context) =>
          Effect.gen(function* () {
            const world = yield* ask(context, stage, { runtime, mode, stall_minutes: 1 })
            const agent = yield* world.nextAgent
            const until = Date.now() + overloadSeconds * 1000
            let refused = 0
            for (; refused < 3 || Date.now() < until; refused++)
              yield* agent.does(Move.Fail({ status: 529, type: "overloaded_error", message: "Overloaded" }))
            if (stage === "fix") yield* agent.does(Move.Run({ command: "echo Fixed > NOTES" }))
            yield* agent.submits(
              stage === "fix" ? () => ({ title: "Add notes", summary: "Done.", tests: "not-run" }) : cleanReview,
            )

            const outcome = yield* world.outcome
            const replies = (yield* agent.requests).length - refused
            context.expect([endings(outcome), outcome.results.length]).toEqual([["worked"], 1])
            context.expect(said(outcome)).toContain("is overloaded. Trying again")
            context
              .expect(receipts(outcome).at(-1).cost)
              .toEqual({ tokens: replies * 1010, usd: expect.closeTo(replies * usd[runtime], 6) })
          }),
        (180 + 2 * overloadSeconds) * 1000,
      )
  })

describe("under Codex, which reports no cost,", () => {
  installFirst("codex")

  it.scopedLive("a run ends at its cap in dollars, one request past it", (context) =>
    Effect.gen(function* () {
      const world = yield* ask(context, "review", { runtime: "codex", budget: { run_usd: 0.02 } })
      const agent = yield* world.nextAgent
      while ((yield* agent.answers(Move.Run({ command: "true" }))) !== undefined);
      const outcome = yield* world.outcome
      expect(yield* agent.requests).toHaveLength(3)
      expect(said(outcome)).toContain("The run reached its spending cap.")
      expect(receipts(outcome).at(-1).cost).toEqual({ tokens: 3030, usd: expect.closeTo(3 * usd.codex, 6) })
    }),
  )

  it.scopedLive("an error names the provider, and not the gateway", (context) =>
    Effect.gen(function* () {
      const { url } = yield* serve((_, response) => response.writeHead(403).end("Forbidden"))
      const world = yield* ask(context, "review", { runtime: "codex", base_url: url })
      yield* world.outcome
      const { log } = world.jobs.at(-1)
      expect(log.at(-1)).toContain(url)
      expect(new Set(log.join().match(/http:\/\/127[\d.:]+(?=\/v1)/g))).toEqual(new Set([url]))
    }),
  )

  it.scopedLive("a wrong URL fails the job with one line, at the first call", (context) =>
    Effect.gen(function* () {
      const { url, seen } = yield* serve((_, response) => response.writeHead(404).end("Not found"))
      const world = yield* ask(context, "review", { runtime: "codex", base_url: `${url}/api` })
      const outcome = yield* world.outcome
      expect(world.jobs.at(-1).log.filter((line) => line.startsWith("::"))).toEqual([
        `::error title=Flightsteer::The model's server at ${url}/api/responses answers 404. Check base_url.`,
      ])
      expect([seen.length, receipts(outcome).at(-1).cost]).toEqual([1, { tokens: 0 }])
    }),
  )
})

it("the price table is not in the file that Route loads", () => {
  const hasPrices = (name) => readFileSync(`dist/action/${name}.mjs`, "utf8").includes("input_mtok")
  expect(["index", "agent"].map(hasPrices)).toEqual([false, true])
})
