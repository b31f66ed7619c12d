import { expect, it } from "@effect/vitest"
import { Effect, Fiber, Stream, TestClock } from "effect"
import { outputOf } from "../../../src/layers/runtime/wire.ts"

it.effect("gives a slow reader all that an ended process printed, and ends though its pipe stays open", () =>
  Effect.gen(function* () {
    const lines = ["a", "b", "c", "d", "e", "f"]
    const stdout = Stream.fromIterable(lines.map((line) => Buffer.from(`${line}\n`))).pipe(
      Stream.rechunk(1),
      Stream.concat(Stream.never),
    )
    const reading = yield* outputOf({ stdout, exit: Effect.succeed(0) }).pipe(
      Stream.mapEffect(({ text }) => Effect.delay(Effect.succeed(text), "5 seconds")),
      Stream.runCollect,
      Effect.fork,
    )
    yield* TestClock.adjust("1 minute")
    expect([...(yield* Fiber.join(reading))]).toEqual(lines)
  }),
)
