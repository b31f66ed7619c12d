import { execFileSync } from "node:child_process"
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { dirname, join, resolve } from "node:path"
import { Effect } from "effect"
import { describe, expect, it } from "vitest"
import { loadTimelines } from "../../bench/replay/timelines.ts"
import { readReceipt, resultMarkers } from "../../src/domain/receipt/markers.ts"
import { Covers, Receipt } from "../../src/domain/receipt/receipt.ts"
import { unverified } from "../../src/domain/receipt/signer.ts"
import * as library from "../../src/index.ts"
import * as testing from "../../src/testing/index.ts"
import { flightsteer } from "../cli/process.ts"
import { folderWith } from "../support/folder.ts"

const pages = [
  "README.md",
  "CONTRIBUTING.md",
  "CHANGELOG.md",
  "test/soak/README.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
]
const read = (page) => readFileSync(page, "utf8")
const blocks = (page, language) =>
  [...read(page).matchAll(/^```(\w+)\n([^]*?)^```/gm)].filter(([, tag]) => tag === language).map(([, , text]) => text)
const all = (pattern) => [
  ...new Set(pages.flatMap((page) => [...read(page).matchAll(pattern)].map(([, found]) => found))),
]

describe("the manual", () => {
  it.each(pages)("%s links only to files and headings that exist", (page) => {
    const prose = read(page).replace(/^```[^]*?^```/gm, "")
    for (const [link, path, anchor] of prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)) {
      const target = path === "" ? page : join(dirname(page), path)
      expect(existsSync(target), link).toBe(true)
      if (anchor === undefined) continue
      const headings = [...read(target).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      )
      expect(headings, link).toContain(anchor)
    }
  })

  it("names only commands and options that exist", async () => {
    const lines = all(/(?:^|`)flightsteer ([a-z][^`\n]*)/gm)
    for (const command of new Set(lines.map((line) => line.split(" ")[0]))) {
      const { code, stdout } = await flightsteer([command, "--help"])
      expect(code, command).toBe(0)
      const options = lines.filter((line) => line.startsWith(command)).flatMap((line) => line.match(/--[a-z-]+/g) ?? [])
      for (const option of options.filter((name) => name !== "--help")) expect(stdout, command).toContain(option)
    }
  })

  it("names only scripts and source files that exist", () => {
    expect(Object.keys(JSON.parse(read("package.json")).scripts)).toEqual(
      expect.arrayContaining(all(/npm run (?:-s )?([\w:]+)/g)),
    )
    const files = all(/`((?:src\/)?(?:domain|programs|layers|testing|simulator)\/[\w/.-]+)`/g)
    expect(files.filter((path) => !existsSync(path) && !existsSync(`src/${path}`))).toEqual([])
  })

  it.each(["runtimes", "security"])(
    "has harness samples that load and take effect, on the page on %s",
    async (page) => {
      const load = async (files) => JSON.stringify(await Effect.runPromise(library.settingsFromText(files)))
      const samples = blocks(`docs/${page}.md`, "yaml")
      expect(samples).not.toEqual([])
      for (const text of samples) expect(await load({ "review.yaml": text })).not.toBe(await load({}))
    },
  )

  it("quotes only reasons that Route gives, on the page on troubleshooting", () => {
    const reasons = [...read("docs/troubleshooting.md").matchAll(/^\| `([^`]+)` +\|/gm)].map(([, reason]) => reason)
    expect(reasons).not.toEqual([])
    expect(reasons.filter((reason) => !read("src/domain/decide/routing.ts").includes(reason))).toEqual([])
  })

  it("has a scenario that plays, and timelines that the benchmark reads", async () => {
    const scenario = testing.parseScenario({ path: "sample", text: blocks("docs/simulation.md", "json")[0] })
    const { outcome } = await Effect.runPromise(Effect.flatMap(scenario, testing.simulate))
    expect(outcome.results).toMatchObject([{ head: outcome.heads[1] }])
    const file = join(folderWith({ "sample.json": blocks("docs/performance.md", "json")[0] }), "sample.json")
    expect(await Effect.runPromise(loadTimelines(file))).toHaveLength(1)
  })

  it("sets a repository up as the getting-started page says", () => {
    const bin = folderWith({ flightsteer: `#!/bin/sh\nexec "${process.execPath}" "${resolve("dist/cli.js")}" "$@"\n` })
    const env = {
      PATH: `${bin}:${process.env.PATH}`,
      HOME: folderWith({ ".gitconfig": "[user]\nname = a\nemail = a@localhost\n" }),
    }
    const steps = blocks("docs/getting-started.md", "sh").filter((text) => /^(flightsteer init|git add)/.test(text))
    const printed = execFileSync("sh", ["-ec", `git init -q\n${steps.join("")}git status --porcelain | wc -l`], {
      cwd: folderWith(),
      env,
      encoding: "utf8",
      stdio: "pipe",
    })
    expect(printed).toMatch(
      /gh secret set ANTHROPIC_API_KEY[^]*create mode 100644 .github\/workflows\/flightsteer.yml\n *0\n$/,
    )
  })

  it("shows the examples that the tests run, and only names that the package exports", () => {
    expect(blocks("docs/embedding.md", "ts")).toEqual(
      ["run-stage", "watch-item", "try-stage"].map((name) => read(`examples/embedding/${name}.ts`)),
    )
    const table =
      read("docs/embedding.md")
        .match(/^\| `.*/gm)
        ?.join() ?? ""
    const names = [...table.matchAll(/`(\w+)`/g)].map(([, name]) => name)
    expect(Object.keys({ ...library, ...testing })).toEqual(expect.arrayContaining(names))
  })

  it("shows a receipt of version 2 that reads back, and describes each of its keys", () => {
    const sample = blocks("docs/formats.md", "text")[1].trimEnd()
    expect(resultMarkers(readReceipt(sample, unverified), { sign: () => /"sig":"(.*)"/.exec(sample)?.[1] })).toBe(
      sample,
    )
    const keys = [
      ...Object.keys(Receipt.fields).filter((key) => key !== "covers"),
      ...Object.keys(Covers.fields).map((key) => `covers.${key}`),
    ]
    for (const key of keys) expect(read("docs/formats.md")).toContain(`\`${key}\``)
  })
})
