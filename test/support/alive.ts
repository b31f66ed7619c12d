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

/** A command that no other process on the machine runs, and that ends by itself within two minutes. */
export const uniqueSleep = () => `sleep 100.${`${Math.random()}`.slice(2, 11)}`

/** The host sees a sandbox's processes too. */
export const isRunning = (command) =>
  spawnSync("ps", ["-A", "-o", "args="]).stdout.toString().split("\n").includes(command)
