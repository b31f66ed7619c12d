import { join } from "node:path"
import { Effect, Queue } from "effect"
import { settingsFolder, workflowPath } from "../../domain/github/workflow.ts"
import type { Environment } from "../../layers/node/environment.ts"
import { scratchFolder } from "../../layers/node/scratch.ts"
import { narrate } from "../github/actions/run-records.ts"
import type { Assignment } from "../github/actions/runner.ts"
import { simulatedGitHub } from "../github/index.ts"
import type { Model, ModelOptions } from "../github/model.ts"
import type { JobState } from "../github/run-state.ts"
import { serve } from "../github/server.ts"
import { gitRepository } from "../repository/git.ts"
import type { Files } from "../repository/repository.ts"
import type { Evidence } from "../scenario/outcome.ts"
import { initialFiles } from "./initial-files.ts"
import { JobFailed, type JobProcess, startJob } from "./job-process.ts"
import type { JobTools } from "./job-tools.ts"
import { makeScriptedTurns, type ScriptedTurns, StoryError } from "./scripted-turns.ts"

export interface LiveOptions extends Omit<ModelOptions, "repository"> {
  /** The default branch's files, beside and over those that `init` writes. */
  readonly files: Files
  /** In place of what `init` writes, to run another build. */
  readonly installed?: Files
  /** Keys of `config.yaml`. */
  readonly config: object
  readonly tools: JobTools
  /** Another way to run a job's steps. */
  readonly startJob?: typeof startJob
  /** More variables for a job, which lie over all others. */
  readonly variables?: ((assignment: Assignment) => Environment) | undefined
}

/** A job that has got a runner. */
export interface LiveJob extends JobProcess {
  readonly job: JobState
  readonly folder: string
  readonly token: string
  readonly log: ReadonlyArray<string>
}

/** The agent of a job, from the moment of its first request to the model. */
export interface LiveAgent extends ScriptedTurns {
  readonly runner: LiveJob
}

export const secrets = {
  ANTHROPIC_API_KEY: "sk-ant-api03-not-a-real-key-but-just-as-long",
  OPENAI_API_KEY: "sk-not-a-real-key-but-just-as-long-as-one",
}

/** Looks now, and again at each line of the timeline, until it finds something. */
const found = <A>(model: Model, find: () => A | undefined) =>
  Effect.async<A>((resume) => {
    const look = () => {
      const value = find()
      if (value !== undefined && model.listeners.delete(look)) resume(Effect.succeed(value))
    }
    model.listeners.add(look)
    look()
  })

const isWaiting = (job: JobState) => job.startedAt === undefined && job.conclusion === undefined

const heard = { cold: "its brief", warm: "a warm brief", steer: "a steer" }

/**
 * A repository with Flightsteer installed, on the simulated GitHub on loopback. Its jobs are real processes, and so are
 * their agents. Act through `github.as(login)`, move each `nextAgent`, then wait for `actions.idle`.
 */
export const makeLiveWorld = Effect.fnUntraced(function* (options: LiveOptions) {
  const { node, env } = options.tools
  const root = yield* scratchFolder("demo")
  const directory = join(root, "origin.git")
  const installed = options.installed ?? (yield* initialFiles(join(root, "clone"), env))
  const repository = gitRepository({ directory })
  // Jobs look at the item every second, in place of every five.
  const config = JSON.stringify({ steer: { poll_interval_seconds: 1 }, ...options.config })
  const files: Files = { ...installed, [`${settingsFolder}/config.yaml`]: config, ...options.files }
  repository.commit({ ref: repository.defaultBranch, files, message: "Add the project and Flightsteer" })

  const github = yield* simulatedGitHub({ ...options, repository })
  const { model } = github
  yield* serve(github, { directory, path: env.PATH })

  const jobs: Array<LiveJob> = []
  const sessions: Array<Evidence["sessions"][number]> = []
  const agents = yield* Queue.unbounded<LiveAgent>()

  const runner = Effect.fnUntraced(function* (assignment: Assignment) {
    const { job, token } = assignment
    const turns = yield* makeScriptedTurns(({ kind, head }) =>
      narrate(model, job, "agent", `The model receives ${heard[kind]}${head ? `, for ${head.slice(0, 7)}` : ""}`),
    )
    const own = { ANTHROPIC_BASE_URL: turns.url, OPENAI_BASE_URL: turns.url, ...options.variables?.(assignment) }
    const folder = join(root, `job-${job.id}`)
    const log: Array<string> = []
    const step = yield* (options.startJob ?? startJob)(
      assignment,
      { folder, node, env: { ...env, ...own } },
      (line) => {
        log.push(line)
        narrate(model, job, "runner", line)
      },
    )
    const live = { ...step, job, folder, token, log }
    jobs.push(live)
    yield* Effect.forkScoped(
      Effect.andThen(turns.next, () => {
        sessions.push({ ...turns.journal, job })
        return agents.offer({ ...turns, runner: live })
      }),
    )
    const code = yield* step.exit
    if (code === 0) return step.outputs()
    const complaint = log.findLast((line) => line.startsWith("::error"))?.replace(/^::error.*?::/, "")
    return yield* new JobFailed({ message: complaint ?? `its step exited with ${code}` })
  }, Effect.scoped)

  const actions = yield* github.install({ workflow: files[workflowPath] ?? "", secrets, runner })

  /** Waits for a fact, which can no longer come about once every run has ended. */
  const unlessIdle = <A>(what: string, fact: Effect.Effect<A>) =>
    Effect.raceFirst(fact, Effect.andThen(actions.idle, new StoryError({ message: `Every run ended before ${what}.` })))

  return {
    github,
    model,
    actions,
    jobs,
    sessions,
    startedAt: model.now(),
    nextAgent: unlessIdle("an agent started", agents.take),
    /** Waits until Route has judged the latest event, and its job waits behind the one that is working. */
    queued: unlessIdle(
      "a job was queued",
      found(model, () => [...model.runs.values()].at(-1)?.jobs.find(isWaiting)),
    ),
    /** Waits for the first job that fails. */
    failure: found(model, () =>
      [...model.runs.values()].flatMap((run) => run.jobs).find(({ conclusion }) => conclusion === "failure"),
    ),
  }
})

export type LiveWorld = Effect.Effect.Success<ReturnType<typeof makeLiveWorld>>
