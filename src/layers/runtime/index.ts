import { Layer, Schema } from "effect"
import type { Steerer } from "../../services/steerer.ts"
import { claude } from "./claude.ts"
import { codexAppServer } from "./codex-app-server.ts"
import { codexExec } from "./codex-exec.ts"
import { type RuntimeOptions, runtimeLayer } from "./layer.ts"
import { pi } from "./pi.ts"
import type { Runtime } from "./runtime.ts"

export { duplex, type Protocol, type Step } from "./duplex.ts"
export { type RuntimeOptions, runtimeLayer } from "./layer.ts"
export type { Driver, Runtime } from "./runtime.ts"

/** The first mode of each name is its default. */
export const runtimes: ReadonlyArray<Runtime> = [claude, codexAppServer, codexExec, pi]

export class UnknownRuntime extends Schema.TaggedError<UnknownRuntime>()("UnknownRuntime", {
  message: Schema.String,
}) {}

const unknown = (what: string, known: ReadonlyArray<string>) =>
  Layer.fail(new UnknownRuntime({ message: `${what}. Choose from: ${[...new Set(known)].join(", ")}.` }))

export interface SteererOptions extends RuntimeOptions {
  readonly runtime: string
  readonly mode?: string | undefined
}

export const steererLayer = ({ runtime, mode, ...options }: SteererOptions): Layer.Layer<Steerer, UnknownRuntime> => {
  const modes = runtimes.filter(({ name }) => name === runtime)
  if (modes.length === 0)
    return unknown(
      `There is no runtime ${JSON.stringify(runtime)}`,
      runtimes.map(({ name }) => name),
    )
  const chosen = modes.find((each) => mode === undefined || each.mode === mode)
  if (chosen === undefined)
    return unknown(
      `${runtime} has no mode ${JSON.stringify(mode)}`,
      modes.map(({ mode }) => mode),
    )
  return runtimeLayer(chosen, options)
}
