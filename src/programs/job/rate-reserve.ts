import { Clock, Effect } from "effect"
import { delayFor, turnOf } from "../../domain/github/turn.ts"
import { rateLimits } from "../../services/forge.ts"
import { CurrentJob } from "./current-job.ts"
import { ItemTracker } from "./item-tracker.ts"
import { StatusComment } from "./status-comment.ts"

/** A job that has already waited this long does not wait again. The workflow's timeout could otherwise end it before it publishes. */
const longestEarlierWait = 30 * 60_000

/**
 * Starts no work while a rate limit is down to its reserve, which the results of running agents need. It says so on the
 * item, waits for the reset and for its turn, and reads the item again. Gives whether it waited.
 */
export const awaitRateLimit = Effect.gen(function* () {
  const resetsAt = yield* (yield* rateLimits).lowUntil
  const now = yield* Clock.currentTimeMillis
  if (resetsAt === undefined || now - (yield* ItemTracker).begunAt > longestEarlierWait) return false
  const until = resetsAt + 1000 + delayFor(turnOf((yield* CurrentJob).job.item), resetsAt - now)
  const time = new Date(until).toISOString().slice(11, 16)
  yield* StatusComment.announce(
    `Waiting for GitHub's rate limit, because this repository is busy. Work starts at ${time} UTC.`,
  )
  yield* Effect.sleep(until - now)
  yield* ItemTracker.read
  return true
})
