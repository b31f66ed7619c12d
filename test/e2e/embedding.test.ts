import { readFileSync, symlinkSync } from "node:fs"
import { join, resolve } from "node:path"
import { pathToFileURL } from "node:url"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { actionFolder } from "../../src/domain/github/workflow.ts"
import * as widgets from "../../src/simulator/demo/widgets.ts"
import { requirements } from "../support/boxes.ts"
import { folderWith } from "../support/folder.ts"
import { needs } from "../support/needs.ts"
import { cleanReview, endings, installFirst, liveWorld, receipts } from "./live.ts"

/** An action that leaves Route to the built one, and runs the example on the built library in place of `run`. */
const embeddingAction = () => {
  const root = folderWith({
    "run-stage.mjs": readFileSync("examples/embedding/run-stage.ts", "utf8"),
    "node_modules/.keep": "",
  })
  symlinkSync(resolve("."), join(root, "node_modules/flightsteer"))
  symlinkSync(resolve("node_modules/effect"), join(root, "node_modules/effect"))
  const [example, built] = [join(root, "run-stage.mjs"), "dist/action/index.mjs"].map(
    (path) => pathToFileURL(path).href,
  )
  return `process.env.GITHUB_TOKEN = process.env.INPUT_TOKEN
await import(process.env.INPUT_COMMAND === "run" ? "${example}" : "${built}")`
}

needs(...requirements.bubblewrap, "the example of runStage", () => {
  installFirst("claude")

  it.scopedLive("reviews a pull request, is steered by a command, and lets the queued job skip", (context) =>
    Effect.gen(function* () {
      const world = yield* liveWorld(context, { files: { [`${actionFolder}/index.mjs`]: embeddingAction() } })
      const pull = world.author.openPull(widgets.opening)
      const agent = yield* world.nextAgent

      world.maintainer.comment(pull, "/fs-review check the README")
      yield* world.queued
      yield* agent.readsUntilTold("Instruction from @maintainer: check the README", ["README.md"])
      yield* agent.submits((head) => ({ ...cleanReview(head), answers: [{ request: 1, text: "It is fine." }] }))

      const outcome = yield* world.outcome(pull)
      expect(endings(outcome)).toEqual(["worked", "skipped"])
      expect(receipts(outcome)).toMatchObject([{ fates: [{ by: "maintainer", fate: "answered" }] }])
      expect(readFileSync(join(agent.runner.folder, "work/records/result.json"), "utf8")).toContain("It is fine.")
    }),
  )
})
