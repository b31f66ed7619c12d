import { Effect, Stream } from "effect"
import type { PollOptions } from "./item-tracker.ts"
import type { Watcher } from "./watcher.ts"

/** An observation after each poll that finds something. `options` is run anew for each one. */
export const observationsOf = (watcher: Watcher["Type"], options: Effect.Effect<PollOptions>) =>
  Stream.unwrapScoped(Effect.map(watcher.subscribe(options), ({ next }) => Stream.repeatEffect(next)))
