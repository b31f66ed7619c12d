import { Effect } from "effect"
import type { Environment } from "../layers/environment.ts"
import { run } from "../layers/process.ts"

/** What a program prints, or nothing if it is missing, fails or hangs. */
export const outputOf = (argv: readonly [string, ...ReadonlyArray<string>], env: Environment) =>
  run({ argv, env }).pipe(
    Effect.timeout("10 seconds"),
    Effect.map(({ exitCode, stdout }) => (exitCode === 0 && Buffer.from(stdout).toString().trim()) || undefined),
    Effect.orElseSucceed(() => undefined),
  )
