#!/usr/bin/env node
// A stand-in for an agent's CLI. Its whole result is the instructions that it has been given.
import { writeFileSync } from "node:fs"
import { createInterface } from "node:readline"
import { setTimeout } from "node:timers/promises"

const { FULLSEND_OUTPUT_DIR, FULLSEND_OUTPUT_FILE } = process.env
const say = (line) => console.log(JSON.stringify(line))
const instructions = []

for await (const line of createInterface({ input: process.stdin })) {
  const { id, text, stop } = JSON.parse(line)
  if (stop) continue
  say({ heard: id })
  instructions.push(...(text.match(/^Instruction from @.*/gm) ?? []))
  await setTimeout(500)
  const result = { action: "question", comment: `I heard: ${instructions.join(" ") || "nothing"}` }
  writeFileSync(`${FULLSEND_OUTPUT_DIR}/${FULLSEND_OUTPUT_FILE}`, JSON.stringify(result))
  say({ ended: true })
}
