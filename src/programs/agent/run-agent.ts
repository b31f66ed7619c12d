import { Effect, Exit } from "effect"
import { pathVariables, steeringVariables } from "../../domain/agent/env.ts"
import { renderMetrics } from "../../domain/agent/metrics.ts"
import { totalTokens } from "../../domain/agent/usage.ts"
import { describeUpdate, type Update } from "../../domain/decide/reconcile.ts"
import { describeStart } from "../../domain/decide/start.ts"
import { inputs } from "../../domain/prompt/brief.ts"
import { canCommit } from "../../domain/stage/harness.ts"
import type { ModelAccess } from "../../services/credentials.ts"
import { type HookContext, Hooks } from "../../services/hooks.ts"
import { Records } from "../../services/records.ts"
import { Steerer } from "../../services/steerer.ts"
import { annotate } from "../annotate.ts"
import { AgentMetrics } from "../job/agent-metrics.ts"
import { CurrentJob } from "../job/current-job.ts"
import { IssueWork } from "../job/issue-work.ts"
import { diffOf, OpenCheckout } from "../job/open-checkout.ts"
import { StatusComment } from "../job/status-comment.ts"
import { awaitStops } from "../job/stops.ts"
import { AgentFailed } from "./agent-failed.ts"
import { confinementFor } from "./confinement.ts"
import { keepDraft } from "./kept-work.ts"
import { type Limits, millisLeft } from "./limits.ts"
import { LockedSandbox, openLockedSandbox } from "./locked-sandbox.ts"
import { prepareBrief } from "./messages.ts"
import { openModelAccess } from "./model-access.ts"
import { reportProgress } from "./progress.ts"
import { keepFresh } from "./refresh-credentials.ts"
import { AgentSession, openAgentSession } from "./session.ts"
import { setUp } from "./set-up.ts"
import { isSteered } from "./steering.ts"
import { openTeamTools } from "./team-tools.ts"
import { runTurns } from "./turn-loop.ts"

interface RunOptions extends Limits {
  readonly hook: HookContext
  /** The labels that the brief offers. */
  readonly labels: ReadonlyArray<string>
}

const checkOutItem = Effect.fn("checkOutItem")(function* ({ item }: Update) {
  const checkout = yield* OpenCheckout
  const { harness } = yield* CurrentJob
  const work = yield* IssueWork
  const diff = yield* diffOf(item)
  const tip = diff?.baseTip ?? work?.base.tip ?? (yield* checkout.defaultTip)
  const base = item.pull && canCommit(harness) ? { name: item.pull.base, tip } : work?.base
  yield* checkout.checkOut(diff?.head ?? work?.start ?? tip, base)
  return { diff, tip }
})

/** Puts the harness's files into the home of the commands, and of the CLI where that is another. */
const copyHostFiles = (files: ReadonlyArray<{ readonly path: string; readonly content: Uint8Array }>) =>
  Effect.flatMap(LockedSandbox, (sandbox) =>
    Effect.forEach(files, ({ path, content }) =>
      sandbox.write((box) =>
        Effect.forEach(box.cli ? [box, box.cli] : [box], (side) => side.write(`${side.paths.home}/${path}`, content), {
          discard: true,
        }),
      ),
    ),
  )

/** Puts the model's credentials into the CLI's home, and keeps them fresh. */
const giveCredentials = Effect.fnUntraced(function* (access: ModelAccess) {
  const sandbox = yield* LockedSandbox
  const home = yield* sandbox.use((box) => Effect.succeed((box.cli ?? box).paths.home))
  const write = (path: string, content: string | Uint8Array) =>
    sandbox.write((box) => (box.cli ?? box).write(`${home}/${path}`, content))
  for (const [path, content] of Object.entries(access.files(home))) yield* write(path, content)
  yield* keepFresh({ refreshers: access.refreshers, write })
})

const saveMetrics = Effect.fnUntraced(function* (runtime: string) {
  const metrics = yield* AgentMetrics.current
  yield* (yield* Records).save("metrics.json", renderMetrics(runtime, metrics))
  yield* annotate({ steers: metrics.steers.length, tokens: totalTokens(metrics.usage), usd: metrics.usage.usd })
})

/** Opens a sandbox and a session for an update, and gives what the agent made. Both are gone when it returns. */
export const runAgent = Effect.fn("runAgent")(
  function* (update: Update, options: RunOptions) {
    const { harness } = yield* CurrentJob
    const steerer = yield* Steerer
    const { access, activity, spending } = yield* openModelAccess(options)
    const extras = yield* (yield* Hooks).forSandbox
    const [programs, { diff, tip }] = yield* Effect.all([steerer.install, checkOutItem(update)], { concurrency: 2 })
    const { apart, shell, copy } = yield* confinementFor(update.item)
    const { mcpServers, skills, ...tools } = yield* openTeamTools(update.item)
    const { hosts } = harness.sandbox
    const cliHosts = [...access.hosts, ...tools.hosts]
    const { folders, history } = yield* OpenCheckout
    const sandbox = yield* openLockedSandbox({
      ...folders,
      writable: canCommit(harness),
      programs,
      gateway: access.gateway,
      copy,
      ...(apart ? { hosts, apart: { hosts: cliHosts } } : { hosts: [...hosts, ...cliHosts] }),
    })
    const inSandbox = Effect.provideService(LockedSandbox, sandbox)
    yield* Effect.logInfo(`Running ${steerer.name} in the ${sandbox.name} sandbox, with ${access.description}.`)

    const env = {
      ...extras.env,
      ...options.hook.env,
      ...pathVariables({ ...sandbox.paths, schema: `${sandbox.paths.inputs}/${inputs.schema}` }),
      ...((yield* isSteered) && steeringVariables),
    }
    yield* inSandbox(copyHostFiles(extras.files))
    const surroundings = {
      apart,
      shell,
      copy,
      skills,
      hosts: sandbox.name === "host" ? undefined : hosts,
      registries: copy || canCommit(harness),
      setup: yield* inSandbox(setUp(shell, env, options)),
      history: history && (yield* history),
    }
    yield* inSandbox(giveCredentials(access))
    const { fixed, text, coverage, start, choice } = yield* inSandbox(
      prepareBrief(update, diff, tip, surroundings, options.labels),
    )
    yield* sandbox.use((box) => box.sync)
    yield* awaitStops(coverage.handled)
    const how = start._tag === "Warm" ? "warm" : "cold"
    yield* AgentMetrics.record({ _tag: "Began", start: how })
    yield* StatusComment.step(`Started on ${describeUpdate(update)}${describeStart(start, update.isFirst)}.`)
    yield* annotate({ runtime: steerer.name, start: how })

    yield* Effect.addFinalizer(() => saveMetrics(steerer.name))
    // This runs after the session has ended, and before the sandbox does.
    yield* Effect.addFinalizer((exit) =>
      canCommit(harness) && Exit.isFailure(exit)
        ? inSandbox(keepDraft(options, Exit.isInterrupted(exit)))
        : Effect.void,
    )
    const session = yield* inSandbox(
      openAgentSession(
        {
          access,
          env,
          brief: { id: "brief", text },
          fixed,
          choice,
          schema: harness.schema,
          shell,
          mcpServers,
          writable: canCommit(harness),
        },
        coverage,
        activity,
      ),
    )
    yield* Effect.forkScoped(Effect.provideService(reportProgress, AgentSession, session))
    const finished = yield* runTurns(how, options, options.hook).pipe(
      Effect.provideService(AgentSession, session),
      spending,
      inSandbox,
    )
    return { ...finished, warm: start._tag === "Warm" ? start.last.warm + 1 : 0 }
  },
  (run, _update, limits) =>
    Effect.flatMap(millisLeft(limits), (left) =>
      Effect.timeoutFail(Effect.scoped(run), {
        duration: Math.max(0, left),
        onTimeout: () =>
          new AgentFailed({
            reason: "time-limit",
            message: "The run reached its time limit. Raise timeout_minutes if it needs more.",
          }),
      }),
    ),
)
