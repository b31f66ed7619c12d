import { Clock, Duration, Effect, FiberRef, Layer, Random, Scheduler } from "effect"

/** Where virtual time starts, in milliseconds since the epoch. */
export const virtualEpoch = Date.UTC(2026, 0, 1)

const clockOf = (now: () => number, sleep: Clock.Clock["sleep"]): Clock.Clock => {
  const nanos = () => BigInt(Math.round(now() * 1000)) * 1000n
  return {
    [Clock.ClockTypeId]: Clock.ClockTypeId,
    unsafeCurrentTimeMillis: now,
    currentTimeMillis: Effect.sync(now),
    unsafeCurrentTimeNanos: nanos,
    currentTimeNanos: Effect.sync(nanos),
    sleep,
  }
}

interface Sleeper {
  readonly until: number
  readonly wake: () => void
}

const jumpingClock = Effect.gen(function* () {
  let now = virtualEpoch
  let jump: NodeJS.Immediate | undefined
  // The next to wake is last. Those of one instant wake in the order in which they fell asleep.
  const sleepers: Array<Sleeper> = []

  // An immediate runs after every microtask, so by then each fiber and promise has gone as far as it can.
  const wakeNext = () => {
    const next = sleepers.pop()
    jump = next && setImmediate(wakeNext)
    now = next?.until ?? now
    next?.wake()
  }

  const sleep = (duration: Duration.Duration) =>
    Effect.async<void>((resume) => {
      if (!Duration.isFinite(duration)) return
      const sleeper = { until: now + Math.ceil(Duration.toMillis(duration)), wake: () => resume(Effect.void) }
      sleepers.splice(sleepers.findLastIndex((other) => other.until > sleeper.until) + 1, 0, sleeper)
      jump ??= setImmediate(wakeNext)
      return Effect.sync(() => {
        const index = sleepers.indexOf(sleeper)
        if (index >= 0) sleepers.splice(index, 1)
      })
    })

  yield* Effect.addFinalizer(() => Effect.sync(() => clearImmediate(jump)))
  return clockOf(() => now, sleep)
})

/**
 * A clock that jumps from one wake-up to the next, and a seeded `Random`: the same seed gives the same run.
 * Time does not wait for a disk, a socket, a process or a dynamic import, so finish those before anything sleeps.
 */
export const virtualTime = (seed: number | string = 0): Layer.Layer<never> =>
  Layer.mergeAll(
    Layer.unwrapScoped(Effect.map(jumpingClock, Layer.setClock)),
    Layer.setRandom(Random.make(seed)),
    // The default scheduler falls back on a real timer when it is busy, and the clock would jump ahead of that.
    Layer.locallyScoped(FiberRef.currentScheduler, new Scheduler.MixedScheduler(Number.POSITIVE_INFINITY)),
  )

/** Runs an effect on a clock that reads so many milliseconds ahead of the current one, or behind it if negative. */
export const withSkew =
  (millis: number) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    Effect.clockWith((clock) =>
      Effect.withClock(
        effect,
        clockOf(
          () => clock.unsafeCurrentTimeMillis() + millis,
          (duration) => clock.sleep(duration),
        ),
      ),
    )
