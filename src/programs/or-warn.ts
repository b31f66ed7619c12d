import { Effect } from "effect"
import type { ForgeError } from "../services/forge.ts"

/** For a write that the guarantees do not need. */
export const orWarn =
  (what: string) =>
  <R>(effect: Effect.Effect<unknown, ForgeError, R>): Effect.Effect<void, never, R> =>
    Effect.catchAll(effect, ({ message }) => Effect.logWarning(`Could not ${what}: ${message}`))
