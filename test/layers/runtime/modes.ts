import { Effect } from "effect"
import { beforeAll } from "vitest"
import { runtimes } from "../../../src/layers/runtime/index.ts"
import { install, nodeIsAtLeast } from "../../../src/layers/runtime/install.ts"
import { needs } from "../../support/needs.ts"

/** One suite for each built-in runtime and mode, with its CLI installed. */
export const inEveryMode = (suite) => {
  for (const runtime of runtimes) {
    const { name, mode, release } = runtime
    needs(`Node ${release.node}`, nodeIsAtLeast(release.node ?? "0"), `${name} ${mode}`, () => {
      beforeAll(() => Effect.runPromise(install(runtime, { env: process.env })))
      suite({ runtime: name, mode }, runtime)
    })
  }
}

export const ofKind = (events, tag) => events.filter((event) => event._tag === tag)
