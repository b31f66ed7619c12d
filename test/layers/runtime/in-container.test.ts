import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { inOrder, Move } from "../../../src/testing/scripted-model.ts"
import { requirements, sandboxSettings } from "../../support/boxes.ts"
import { needs } from "../../support/needs.ts"
import { held, release } from "./conformance.ts"
import { delivered, startAgent } from "./rig.ts"

needs(...requirements.container, "in a container", () => {
  it.scopedLive("Claude Code searches, runs a command, and takes a steer meanwhile", () =>
    Effect.gen(function* () {
      const { box, session, model, next, finish } = yield* startAgent({
        agent: { runtime: "claude" },
        sandbox: sandboxSettings("container"),
        files: { "checkout/a.txt": "a needle" },
        script: (paths) => inOrder(Move.Search({ pattern: "need.e", path: paths.checkout }), held(paths)),
      })
      yield* next("ToolCalled", 2)
      yield* session.steer({ id: "steer", text: "<steer>" })
      yield* release(box)

      expect(delivered(yield* finish)).toEqual(["brief", "steer"])
      const { text, outputs } = (yield* model.journal).at(-1)
      expect(text).toContain("<steer>")
      expect(outputs).toEqual([expect.stringContaining("a needle"), expect.stringContaining("tool-42")])
    }),
  )
})
