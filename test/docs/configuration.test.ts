import { execFileSync } from "node:child_process"
import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { Effect, Either, JSONSchema } from "effect"
import { describe, expect, it } from "vitest"
import { parse } from "yaml"
import { omittedByDefault } from "../../src/domain/stage/harness-defaults.ts"
import { ConfigFile, fullsendOnly, HarnessFile } from "../../src/domain/stage/harness-file.ts"
import { parseOutputs, skipReason } from "../../src/layers/local/pre-script.ts"
import { settingsFromText } from "../../src/layers/local/settings.ts"
import { folderWith } from "../support/folder.ts"
import { push, say, story } from "../support/story.ts"

const [configuration, stages, migrating] = ["configuration", "stages", "migrating"].map((page) =>
  readFileSync(`docs/${page}.md`, "utf8"),
)
const blocks = (language) =>
  [...`${configuration}${stages}`.matchAll(/```(\w+)\n([^`]+)```/g)]
    .filter(([, tag]) => tag === language)
    .map(([, , text]) => text)

const folder = "examples/docs-stage/.flightsteer"
const example = Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]))

describe("the pages on configuration", () => {
  it.each(blocks("yaml").map((text) => [/^# \.flightsteer\/(.+)/.exec(text)?.[1], text]))(
    "have a valid %s",
    async (name, text) => {
      const load = (files) =>
        Effect.runPromise(Effect.map(settingsFromText(files), (settings) => JSON.stringify(settings)))
      const { "docs.yaml": harness, ...named } = example
      expect(await load({ ...named, [name]: text })).not.toBe(await load(named))
      if (name === "docs.yaml") expect(parse(text)).toEqual(parse(harness))
    },
  )

  it("have a pre-script that skips on the days that it says", () => {
    const reasonOn = (day) => {
      const root = folderWith({ "pre.sh": blocks("sh")[0], date: `#!/bin/sh\necho ${day}`, out: "" })
      execFileSync(join(root, "pre.sh"), { env: { PATH: root, FULLSEND_PRESCRIPT_OUTPUT: join(root, "out") } })
      return skipReason(0, Either.getOrThrow(parseOutputs(readFileSync(join(root, "out"), "utf8"))), "")
    }
    expect([5, 6].map(reasonOn)).toEqual([undefined, "No reviews at the weekend"])
  })

  it("name every key, every omitted pattern and every refused key of fullsend", () => {
    const keys = ({ properties = {} }) =>
      Object.entries(properties).flatMap(([key, inner]) =>
        keys(inner).length > 0 ? keys(inner).map((name) => `${key}.${name}`) : key,
      )
    const ours = [ConfigFile, HarnessFile].flatMap((schema) => keys(JSONSchema.make(schema)))
    expect(ours).toContain("steer.max_steers")
    const missing = (page, names) => names.filter((name) => !page.includes(`\`${name}\``))
    expect(missing(configuration, [...ours, ...omittedByDefault])).toEqual([])
    expect(missing(migrating, [...fullsendOnly.keys()])).toEqual([])
  })
})

it("the example stage runs, is steered by a push and by its command, and publishes once", () =>
  story({
    files: { ...example, "config.yaml": "stages: [docs]" },
    agent: ({ kind }) => ({ seconds: kind === "cold" ? 300 : 30 }),
    events: { 80: push(), 160: say("/fs-docs mind the changelog", "triager") },
  }).then(({ endings, kinds, messages, results, heads, fates }) => {
    expect(messages[0].text).toContain(example["docs.md"].trim())
    expect(messages.at(-1).text).toContain("Instruction from @triager: mind the changelog")
    expect(kinds).toEqual(["cold", "steer", "steer"])
    expect({ endings, fates }).toEqual({ endings: ["worked", "evicted", "skipped"], fates: ["answered"] })
    expect(results).toMatchObject([{ stage: "docs", head: heads[1] }])
  }))
