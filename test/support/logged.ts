import { Effect, Logger } from "effect"

/** Gives an effect's value, and the lines that it and its fibers log, which may go on growing. */
export const logged = (effect) =>
  Effect.suspend(() => {
    const lines = []
    const logger = Logger.make(({ message }) => void lines.push(String(message)))
    return effect.pipe(
      Effect.map((value) => [value, lines]),
      Effect.provide(Logger.replace(Logger.defaultLogger, logger)),
    )
  })
