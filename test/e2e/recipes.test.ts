import { readFileSync } from "node:fs"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { parse } from "yaml"
import { installJobTools } from "../../src/simulator/demo/job-tools.ts"
import { makeScriptedTurns } from "../../src/simulator/demo/scripted-turns.ts"
import * as widgets from "../../src/simulator/demo/widgets.ts"
import { serve } from "../support/loopback.ts"
import { cleanReview, forStages, liveWorld, receipts, runtimeNamed, withRuntime } from "./live.ts"

const key = "dummy-general-key-of-the-model-gateway"
const authorization = `Bearer ${key}`

/** What each server must be sent, and what one reply costs there. */
const servers = {
  OpenRouter: { path: "/api/v1/messages", headers: { authorization }, usd: 0.00105 },
  LiteLLM: { path: "/v1/messages", headers: { authorization, "x-litellm-tags": "flightsteer" }, usd: 0.00315 },
  "Azure OpenAI": { path: "/openai/v1/responses", headers: { "api-key": key }, usd: 0.00135 },
  "A server on the runner's own network": { path: "/v1/responses", headers: {}, usd: undefined },
}

const recipe = (title) =>
  parse(/```yaml\n([^`]+)/.exec(readFileSync("docs/models.md", "utf8").split(`### ${title}\n`)[1])[1])

const givesReview =
  (title, { path, headers, usd }) =>
  () =>
    it.scopedLive("gives a review", (context) =>
      Effect.gen(function* () {
        const model = yield* makeScriptedTurns(() => {})
        const server = yield* serve(async ({ url, body }, response) => {
          const answer = await fetch(model.url + url.slice(url.indexOf("/v1")), { method: "POST", body })
          response
            .writeHead(answer.status, { "content-type": answer.headers.get("content-type") })
            .end(await answer.text())
        })
        const settings = recipe(title)
        const world = yield* liveWorld(context, {
          tools: yield* installJobTools(runtimeNamed(settings.runtime ?? "claude"), process.env),
          config: { ...settings, sandbox: "host", base_url: server.url + new URL(settings.base_url).pathname },
          variables: forStages(usd === undefined ? {} : { FLIGHTSTEER_MODEL_KEY: key }),
        })
        const pull = world.author.openPull(widgets.opening)
        yield* Effect.forkScoped(Effect.andThen(model.next, model.submits(cleanReview)))
        const outcome = yield* world.outcome(pull)

        expect(outcome.results).toHaveLength(1)
        for (const call of server.seen) {
          const chosen = Object.entries(call.headers).filter(([name]) => /^authorization$|key|litellm/.test(name))
          expect([call.url.split("?")[0], Object.fromEntries(chosen), JSON.parse(call.body).model]).toEqual([
            path,
            headers,
            settings.model,
          ])
        }
        expect(receipts(outcome).at(-1).cost.usd).toEqual(usd && expect.closeTo(usd * server.seen.length, 6))
        expect(JSON.stringify(outcome.comments).includes("No price is known for `qwen3-coder`")).toBe(usd === undefined)
      }),
    )

for (const [title, server] of Object.entries(servers))
  withRuntime(recipe(title).runtime, `the recipe "${title}"`, givesReview(title, server))
