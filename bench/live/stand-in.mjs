#!/usr/bin/env node
// An agent that speaks Claude Code's protocol and thinks for no time at all. BENCH_PLAN holds a `Plan` of rig.ts.
// Its review says how long it lived, and how many marks it found in its messages and the files that they name.
import { once } from "node:events"
import { existsSync, readFileSync, writeFileSync } from "node:fs"
import { createInterface } from "node:readline"

const { messages = 1, findings = 0, flood } = JSON.parse(process.env.BENCH_PLAN)
const line = (json) => `${JSON.stringify(json)}\n`
const print = (text) => process.stdout.write(text) || once(process.stdout, "drain")

const pour = async ({ bytes, endless }) => {
  const text = "All work and no play. ".repeat(750)
  const chunk = Buffer.from(endless ? text : line({ type: "assistant", message: { content: [{ text }] } }))
  for (let left = bytes; left > 0; left -= chunk.length) await print(chunk)
  await print("\n")
}

const review = (told) => {
  const files = [...new Set(told.match(/\/\S+\.(?:patch|md)\b/g))].filter(existsSync)
  const read = [told, ...files.map((file) => readFileSync(file, "utf8"))].join("\n")
  const report = {
    marks: new Set(read.match(/\bmark\d+\b/g)).size,
    fences: told.match(/\[\/work-item-context\]/gi)?.length ?? 0,
    warm: /^This is a follow-up pass/m.test(told),
    livedMs: Math.round(performance.now()),
  }
  return {
    action: "comment",
    head_sha: [...told.matchAll(/^(?:Write|Hand in) the whole result for head (\w+)/gm)].at(-1)[1],
    body: `\`Report ${JSON.stringify(report)}\``,
    answers: (told.match(/^Instruction from /gm) ?? []).map((_, index) => ({ request: index + 1, text: "Done." })),
    findings: Array.from({ length: findings }, (_, index) => ({
      severity: "low",
      category: "correctness",
      file: "src/pull-1/change-1.ts",
      line: index + 1,
      description: `This is mark${index}. ${"The value is read before it is checked, so a caller can see a stale one. ".repeat(3)}`,
    })),
  }
}

await print(
  line({ type: "system", subtype: "init", session_id: "1", model: "none", capabilities: ["msg_lifecycle_v1"] }),
)
const taken = []
for await (const text of createInterface({ input: process.stdin })) {
  const { type, uuid, message } = JSON.parse(text)
  if (type !== "user") continue
  taken.push({ uuid, text: message.content })
  await print(line({ type: "command_lifecycle", command_uuid: uuid, state: "started" }))
  if (taken.length < messages) continue
  // The runner discards the result when it hears that a steer was taken.
  if (taken.length > 1) await new Promise((resolve) => setTimeout(resolve, 1000))
  if (flood) await pour(flood)
  const result = review(taken.map(({ text }) => text).join("\n"))
  writeFileSync(`${process.env.FULLSEND_OUTPUT_DIR}/${process.env.FULLSEND_OUTPUT_FILE}`, JSON.stringify(result))
  await print(line({ type: "result", is_error: false, user_message_uuids: taken.map(({ uuid }) => uuid) }))
}
