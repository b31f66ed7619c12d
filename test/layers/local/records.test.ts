import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { Effect } from "effect"
import { describe, expect, it, onTestFinished } from "vitest"
import { loggerLayer, printable } from "../../../src/layers/local/logger.ts"
import { recordsLayer } from "../../../src/layers/local/records.ts"
import { Records } from "../../../src/services/records.ts"

const mask = (text) => text.replaceAll("hunter2", "***")

const setUp = () => {
  const root = mkdtempSync(join(tmpdir(), "records-"))
  onTestFinished(() => rmSync(root, { recursive: true }))
  const [directory, summaryFile] = [join(root, "artifact"), join(root, "summary")]
  const [told, logged] = [[], []]
  const layer = recordsLayer({ directory, summaryFile, mask, onArtifact: (folder) => told.push(folder) })
  const logger = loggerLayer({ mask, write: (line) => logged.push(line) })
  const run = (effect) => Effect.runSync(Effect.provide(effect, logger))
  return { directory, summaryFile, told, logged, run, records: run(Effect.provide(Records, layer)) }
}

describe("records", () => {
  it("make their folder on first use, say so once, and are masked", () => {
    const { directory, summaryFile, told, run, records } = setUp()
    run(records.summarize("a hunter2"))
    expect([existsSync(directory), told]).toEqual([false, []])
    run(
      Effect.all([records.save("result.json", "b hunter2"), records.transcribe("c hunter2"), records.transcribe("d")]),
    )
    const files = [summaryFile, join(directory, "result.json"), join(directory, "transcript.log")]
    expect(files.map((file) => readFileSync(file, "utf8"))).toEqual(["a ***\n", "b ***", "c ***\nd\n"])
    expect(told).toEqual([directory])
  })

  it("end the transcript at its limit, and say so", () => {
    const { directory, run, records } = setUp()
    run(Effect.repeatN(records.transcribe("x".repeat(2 ** 20 - 1)), 40))
    const file = join(directory, "transcript.log")
    expect(statSync(file).size).toBeLessThan(33 * 2 ** 20)
    expect(readFileSync(file, "utf8").slice(-36)).toBe("x\n[Cut here: the limit is 32 MiB.]\n".padStart(36, "x"))
  })

  it("only warn, and once, when the transcript cannot be written", () => {
    const { directory, logged, run, records } = setUp()
    writeFileSync(directory, "")
    run(Effect.repeatN(records.transcribe("line"), 3))
    expect(logged).toEqual([expect.stringMatching(/^warning: Could not write transcript.log: EEXIST/)])
  })
})

describe("the logger", () => {
  it("replaces every outer logger", () => {
    const { logged, run } = setUp()
    const inner = []
    run(Effect.provide(Effect.log("key", { is: "hunter2" }), loggerLayer({ mask, write: (line) => inner.push(line) })))
    expect([logged, inner]).toEqual([[], ['key {"is":"***"}\n']])
  })

  it.each([
    ["::error::x", ": :error::x"],
    ["a\r  ::add-mask::x\n:::y", "a\r  : :add-mask::x\n: ::y"],
    ["a ###[error]x", "a ### [error]x"],
    ["\x1b[0m:\u200b:stop-commands::x", ": :stop-commands::x"],
    ["hunt\u200ber2 std::vector", "*** std::vector"],
  ])("prints %j as %j", (text, safe) => expect(printable(text, mask)).toBe(safe))
})
