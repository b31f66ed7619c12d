import { Clock, Effect, Random } from "effect"
import { describe, expect, it } from "vitest"
import { virtualEpoch, virtualTime, withSkew } from "../../src/testing/virtual-clock.ts"

const run = (effect, seed) => Effect.runPromise(Effect.provide(effect, virtualTime(seed)))

const elapsed = Effect.map(Clock.currentTimeMillis, (now) => now - virtualEpoch)

describe("virtual time", () => {
  it("wakes sleepers by their time, and those of one instant as they fell asleep", async () => {
    const woken = []
    const sleeper = ([name, millis]) =>
      Effect.delay(
        Effect.tap(elapsed, (at) => woken.push(`${name} ${at}`)),
        millis,
      )
    await run(Effect.forEach(Object.entries({ a: 9e9, b: 5, c: 9e9, d: 1 }), sleeper, { concurrency: "unbounded" }))
    expect(woken).toEqual(["d 1", "b 5", "a 9000000000", "c 9000000000"])
  })

  it("stands still while fibers and promises have work, however much", async () => {
    const step = Effect.zipRight(
      Effect.promise(() => new Response("text").text()),
      Effect.yieldNow(),
    )
    const busy = Effect.zipRight(Effect.repeatN(step, 5000), Effect.repeatN(Effect.yieldNow(), 5000))
    expect(await run(Effect.zipRight(Effect.timeout(busy, 1), elapsed))).toBe(0)
  })

  it("gives the same run for the same seed, and another for another", async () => {
    const program = Effect.zipRight(Effect.flatMap(Random.nextIntBetween(0, 1e9), Effect.sleep), elapsed)
    const [first, again, other] = [await run(program, 1), await run(program, 1), await run(program, 2)]
    expect(again).toBe(first)
    expect(other).not.toBe(first)
  })

  it("skews what one effect reads, and not how long it sleeps", async () => {
    const skewed = withSkew(-90_000)(Effect.delay(elapsed, 1000))
    expect(await run(Effect.all([skewed, elapsed]))).toEqual([-89_000, 1000])
  })
})
