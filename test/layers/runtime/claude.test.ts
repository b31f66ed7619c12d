import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { inOrder } from "../../../src/testing/scripted-model.ts"
import { serve } from "../../support/loopback.ts"
import { held, release } from "./conformance.ts"
import { startAgent } from "./rig.ts"

const agent = { runtime: "claude" }

it.scopedLive("Claude Code gives its model a mid-tool steer as the user's message, not the system's", () =>
  Effect.gen(function* () {
    const requests = []
    const record =
      (model) =>
      async ({ url, body }, response) => {
        requests.push(JSON.parse(body))
        const answer = await fetch(model + url, { method: "POST", body })
        response.writeHead(answer.status, { "content-type": "text/event-stream" }).end(await answer.text())
      }
    const { box, session, next, finish } = yield* startAgent({
      agent,
      script: (paths) => inOrder(held(paths)),
      front: (model) => Effect.map(serve(record(model)), ({ url }) => url),
    })
    yield* next("ToolCalled")
    yield* session.steer({ id: "steer", text: "<steer>" })
    yield* release(box)
    yield* finish

    const holders = requests.at(-1).messages.filter(({ content }) => JSON.stringify(content).includes("<steer>"))
    expect(holders.map(({ role }) => role)).toEqual(["user"])
  }),
)

it.scopedLive("Claude Code does not start in a sandbox that has no shell for its commands", () =>
  Effect.gen(function* () {
    const started = startAgent({ agent, script: () => inOrder(), env: { PATH: "/nonexistent" } })
    const { message } = yield* Effect.flip(Effect.flatMap(started, ({ finish }) => finish))
    expect(message).toContain("only in bash or zsh. Add one")
  }),
)
