import { type ParseArgsConfig, parseArgs } from "node:util"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Cause, Console, Effect, Option, Schema } from "effect"

/** A benchmark's arguments. Any fault in them gives the usage line. */
export const readOptions = <A, I>(usage: string, schema: Schema.Schema<A, I>, options: ParseArgsConfig["options"]) =>
  Effect.try(() => parseArgs({ options })).pipe(
    Effect.flatMap(({ values }) => Schema.decodeUnknown(schema)(values)),
    Effect.mapError(() => ({ message: `Usage: ${usage}` })),
  )

export const whole = (least: number, most: number) =>
  Schema.NumberFromString.pipe(Schema.int(), Schema.between(least, most))

/** Runs a benchmark. A failure is printed as its message alone, and a signal closes every scope. */
export const runBenchmark = (main: Effect.Effect<unknown, { readonly message: string }>): void =>
  NodeRuntime.runMain(
    Effect.tapErrorCause(main, (cause) =>
      Console.error(
        Option.match(Cause.failureOption(cause), {
          onSome: ({ message }) => message,
          onNone: () => Cause.pretty(cause),
        }),
      ),
    ),
    { disableErrorReporting: true },
  )
