import { spawnSync } from "node:child_process"
import { Effect } from "effect"
import { vi } from "vitest"

/** Whether the process runs. A zombie does not. */
export const alive = (pid) =>
  /^[^Z]/.test(
    spawnSync("ps", ["-o", "stat=", "-p", `${pid}`])
      .stdout.toString()
      .trim(),
  )

/** Waits for an assertion about the machine to hold. */
export const eventually = (assertion) => Effect.promise(() => vi.waitFor(assertion, { timeout: 30_000, interval: 20 }))
