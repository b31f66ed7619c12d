import { Effect, Either, Layer } from "effect"
import type { Harness } from "../domain/harness.ts"
import { type AgentFlags, chooseAgent } from "../domain/harness-defaults.ts"
import { stageNamed } from "../domain/settings.ts"
import type { SettingsError } from "../domain/settings-file.ts"
import { hooksLayer } from "../layers/local/hooks.ts"
import { loggerLayer } from "../layers/local/logger.ts"
import { type RecordsSettings, recordsLayer } from "../layers/local/records.ts"
import { loadRouting } from "../layers/local/settings.ts"
import type { Environment } from "../layers/outbound.ts"
import { steererLayer } from "../layers/runtime/index.ts"
import { installBubblewrap, sandboxLayer } from "../layers/sandbox/index.ts"
import { Credentials } from "../services/credentials.ts"
import { InstallError, SessionGone, Steerer } from "../services/steerer.ts"

export interface StageChoices extends AgentFlags {
  readonly stage: string
  readonly sandbox?: Harness["sandbox"]["kind"] | undefined
}

const unusableSteerer = ({ message }: { readonly message: string }) =>
  Layer.succeed(Steerer, {
    name: "none",
    steering: "none",
    apis: ["anthropic", "openai"],
    install: Effect.fail(new InstallError({ message })),
    open: () => Effect.fail(new SessionGone({ message })),
  })

export interface LoadedStage {
  readonly harness: Harness
  readonly stages: ReadonlyArray<string>
  /** A fault that Route could not see. The stage then runs as far as its receipt, so that its requests get a fate. */
  readonly fault: SettingsError | undefined
}

/** A stage of the repository in `directory`, with the choices of the command line and the environment. */
export const loadStage = Effect.fn("loadStage")(function* (choices: StageChoices, directory: string, env: Environment) {
  const settings = yield* loadRouting(directory)
  const named = yield* stageNamed(settings, choices.stage)
  const stage = { ...named, sandbox: { ...named.sandbox, kind: choices.sandbox ?? named.sandbox.kind } }
  const { withCheck, withLazyCheck } = yield* Effect.promise(() => import("../domain/result-check.ts"))
  const chosen = Either.flatMap(chooseAgent(stage, choices, env), withCheck)
  const loaded: LoadedStage = {
    harness: Either.getOrElse(chosen, () => withLazyCheck(stage)),
    stages: settings.stages.map(({ stage }) => stage),
    fault: Either.isLeft(chosen) ? chosen.left : undefined,
  }
  return loaded
})

/** What a stage needs wherever it runs: all but the forge and the workspace. */
export const agentLayers = (
  { harness, fault }: LoadedStage,
  directory: string,
  env: Environment,
  records: Omit<RecordsSettings, "mask">,
) =>
  Layer.unwrapEffect(
    Effect.map(Credentials, ({ mask }) => {
      const mayInstall = harness.sandbox.kind === "bubblewrap" && env.RUNNER_ENVIRONMENT === "github-hosted"
      return Layer.mergeAll(
        loggerLayer({ mask }),
        recordsLayer({ ...records, mask }),
        hooksLayer({ harness, env, directory }),
        sandboxLayer({ ...harness.sandbox, env, prepare: mayInstall ? installBubblewrap(env) : undefined }),
        fault ? unusableSteerer(fault) : Layer.catchAll(steererLayer({ ...harness.agent, env }), unusableSteerer),
      )
    }),
  )
