import { readdirSync } from "node:fs"
import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { openingLine } from "../../src/domain/prompt/defang.ts"
import { treeOf } from "../../src/layers/node/process-tree.ts"
import { cacheFolder } from "../../src/layers/runtime/install.ts"
import { nodeFor } from "../../src/simulator/demo/job-tools.ts"
import { outsideContext } from "../../src/testing/agent-script.ts"
import { emptyFolder, start } from "../cli/process.ts"
import { alive } from "../support/alive.ts"
import { requirements } from "../support/boxes.ts"
import { folderWith } from "../support/folder.ts"
import { needs } from "../support/needs.ts"
import { endings, hasNodeForPi, installFirst, receipts, runtimeNamed } from "./live.ts"

const demo = (args, env = {}) =>
  start("dist/cli.js", ["demo", ...args], {
    env: { HOME: emptyFolder(), FLIGHTSTEER_CACHE: cacheFolder(process.env), ...env },
  })

const holds = (runtime, sandbox) => () => {
  installFirst(runtime)
  it("takes a push and a command into one session, publishes once and skips the queued job", async () => {
    const { code, stdout, stderr } = await demo(["--runtime", runtime, "--sandbox", sandbox, "--json"]).done
    expect(code, stderr).toBe(0)
    expect(stderr).toContain(`Running ${runtime} in the ${sandbox} sandbox`)

    const outcome = JSON.parse(stdout)
    const [first, last] = outcome.heads
    expect(outcome.heads).toHaveLength(2)
    expect(endings(outcome)).toEqual(["worked", "skipped", "skipped"])
    expect(outcome.results).toMatchObject([{ stage: "review", head: last }])
    expect(receipts(outcome)).toMatchObject([{ covers: { state: { head: last } }, fates: [{ fate: "answered" }] }])

    // These are read from the model's journal.
    const [brief, push, command] = outcome.messages.map(({ text }) => text)
    expect(brief).toMatch(/^You are the review stage[^]*\[\/work-item-context\]$/)
    expect(outsideContext(brief)).toContain(`for head ${first}`)
    expect(push).toMatch(new RegExp(`^${openingLine}[^]*moved from ${first} to ${last}[^]*\\[/work-item-context\\]$`))
    expect(command).toMatch(new RegExp(`^${openingLine}[^]*\nInstruction from @maintainer: check the migration$`))
    expect(outcome.messages.map(({ job }) => job)).toEqual([0, 0, 0])
  })
}

const [bubblewrap, hasBubblewrap] = requirements.bubblewrap

needs(bubblewrap, hasBubblewrap, "the demo, with Claude Code", holds("claude", "bubblewrap"))
needs(bubblewrap, hasBubblewrap, "the demo, with Codex", holds("codex", "bubblewrap"))
needs(`${bubblewrap}, and Node 22.19`, hasBubblewrap && hasNodeForPi, "the demo, with pi", holds("pi", "bubblewrap"))
needs(bubblewrap, hasBubblewrap, "the demo, with opencode", holds("opencode", "bubblewrap"))
describe("the demo, with Claude Code on the host", holds("claude", "host"))

describe("the demo", () => {
  installFirst("claude")
  const withBrokenBubblewrap = () => ({ PATH: `${folderWith({ bwrap: "#!/bin/sh\nexit 1\n" })}:${process.env.PATH}` })

  it("says that it uses the host where bubblewrap cannot start, and prints the review and the status comment", async () => {
    const { code, stdout, stderr } = await demo([], withBrokenBubblewrap()).done
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" })
    expect(stdout).toMatch(/^bubblewrap cannot start here.*\nReal: .* the host sandbox\.\nStand-ins: GitHub/)
    expect(stdout).toMatch(
      /The review, of [^]*002_status\.sql, line 2:[^]*The status comment:\s+\*\*Flightsteer review\*\*: done for [^]*: answered/,
    )
  })

  it("never falls back from a sandbox that was asked for", async () => {
    const { code, stdout, stderr } = await demo(["--sandbox", "bubblewrap"], withBrokenBubblewrap()).done
    expect({ code, stdout }).toEqual({ code: 1, stdout: "" })
    expect(stderr).toMatch(/^flightsteer: The bubblewrap sandbox cannot start.*\n$/)
  })

  it("fails with the job's reason, and gives no outcome, when the story does not hold", async () => {
    const cli = `claude-${runtimeNamed("claude").release.version}-${process.platform}-${process.arch}`
    const cache = folderWith({ [`${cli}/node_modules/cli/claude`]: "#!/bin/sh\necho out of order >&2; exit 3\n" })
    const { code, stdout, stderr } = await demo(["--sandbox", "host", "--json"], { FLIGHTSTEER_CACHE: cache }).done
    expect({ code, stdout }).toEqual({ code: 1, stdout: "" })
    expect(stderr).toMatch(/\nflightsteer: The demo failed\. Stage review said: .*out of order.*\n$/)
  })

  it("leaves no process and no file after Ctrl-C", async () => {
    const TMPDIR = emptyFolder()
    const { child, done } = demo([], { TMPDIR, NODE_DISABLE_COMPILE_CACHE: "1" })
    const briefed = new Promise((resolve) => child.stdout.on("data", (text) => /its brief/.test(text) && resolve(0)))
    await Promise.race([briefed, done])
    const tree = [...treeOf([child.pid])]
    expect(tree.length).toBeGreaterThan(2)
    child.kill("SIGINT")
    expect(await done).toMatchObject({ code: 130, stderr: "" })
    expect(tree.filter(alive)).toEqual([])
    expect(readdirSync(TMPDIR)).toEqual([])
  })

  it("names the runtimes when it is given another", async () => {
    expect(await demo(["--runtime", "gemini"]).done).toMatchObject({
      code: 2,
      stderr: "flightsteer: There is no runtime gemini. Choose from: claude, codex, pi, opencode.\n",
    })
  })
})

describe("a runtime that needs a newer Node", () => {
  const runtime = { name: "future", release: { node: "999.1.0" } }
  const nodeOf = (version) => folderWith({ node: `#!/bin/sh\necho ${version}; echo /opt/${version}/node\n` })

  it.live("gets the first on PATH that is new enough", () =>
    Effect.gen(function* () {
      const PATH = ["999.0.9", "999.10.0", "1000.0.0"].map(nodeOf).join(":")
      expect(yield* nodeFor(runtime, { PATH })).toBe("/opt/999.10.0/node")
    }),
  )

  it.live("says which Node it needs when there is none", () =>
    Effect.gen(function* () {
      const { message } = yield* Effect.flip(nodeFor(runtime, { PATH: nodeOf("999.0.9") }))
      expect(message).toContain("future needs Node 999.1.0 or later")
    }),
  )
})
