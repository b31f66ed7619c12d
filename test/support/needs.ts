import { spawnSync } from "node:child_process"
import { describe, it } from "vitest"

export const hasProgram = (name) => spawnSync("sh", ["-c", 'command -v "$0"', name]).status === 0

/** A suite that needs something of the machine. Without it the suite is skipped with the reason, or fails in CI. */
export const needs = (what, present, title, suite) => {
  if (present) return describe(title, suite)
  return it(title, (context) => {
    if (process.env.CI === "true") throw new Error(`CI must provide ${what}`)
    context.skip(`needs ${what}`)
  })
}
