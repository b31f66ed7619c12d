/** The repository that a history's setup stands for, and what the oracle is told of it. */
import { Effect } from "effect"
import { renderWorkflow } from "../../src/domain/github/workflow.ts"
import type { Settings } from "../../src/domain/stage/settings.ts"
import { settingsFromText } from "../../src/layers/local/settings.ts"
import type { Setup } from "./history.ts"
import type { Terms } from "./oracle/evidence.ts"

export const termsOf = (setup: Setup): Terms => ({
  stages: {
    review: { role: "triage", on: ["pull"], writes: false },
    triage: { role: "triage", on: ["issue"], writes: false },
    fix: { role: "write", on: ["pull"], writes: true, byCommandOnly: true },
    ask: { role: "triage", on: ["pull", "issue"], writes: false, noStatus: true, byCommandOnly: true },
    docs: { role: "write", on: ["pull", "issue"], writes: false },
  },
  maxSteers: setup.steering === "off" ? 0 : setup.steering === "capped" ? 1 : 5,
  timeoutMinutes: setup.shortTimeout ? 6 : 20,
  mayApprove: setup.verdicts === true,
  failOn: setup.failOn ?? "high",
  runUsd: setup.budget === "run" ? 0.035 : 10,
  itemUsd: setup.budget === "item" ? 0.08 : Infinity,
})

const filesOf = (setup: Setup) => {
  const { maxSteers, timeoutMinutes, mayApprove, runUsd, itemUsd } = termsOf(setup)
  const files = {
    "config.yaml": {
      steer: { enabled: maxSteers > 0, max_steers: maxSteers, poll_interval_seconds: setup.slowPoll ? 20 : 5 },
      timeout_minutes: timeoutMinutes,
      stall_minutes: 2,
      warm_start: !setup.coldOnly,
      budget: { run_usd: runUsd, item_usd: Number.isFinite(itemUsd) ? itemUsd : undefined },
    },
    "review.yaml": { review: { approve: mayApprove, block: mayApprove, fail_on: setup.failOn } },
    "docs.yaml": {
      prompt: "Say which pages of the manual need a change.",
      role: "write",
      labels: ["needs-docs", "ready-for-review"],
      events: setup.eagerDocs ? ["pull_request.synchronize", "issues.edited"] : [],
    },
  }
  return Object.fromEntries(Object.entries(files).map(([name, content]) => [name, JSON.stringify(content)]))
}

const loaded = new Map<string, Settings>()

/** It reads the disk, so it must run before virtual time starts. */
export const install = Effect.fnUntraced(function* (setup: Setup) {
  const files = filesOf(setup)
  const key = JSON.stringify(files)
  if (!loaded.has(key)) loaded.set(key, yield* settingsFromText(files))
  return { settings: yield* Effect.fromNullable(loaded.get(key)), workflow: renderWorkflow(setup) }
}, Effect.orDie)
