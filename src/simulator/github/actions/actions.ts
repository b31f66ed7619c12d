import { Deferred, Effect, Either, FiberSet, Predicate, Record, Runtime } from "effect"
import { eventJson } from "../api/event-json.ts"
import type { ItemEvent } from "../item-state.ts"
import type { Conclusion, RunState } from "../run-state.ts"
import { type Installation, jobLives } from "./job-life.ts"
import { planJobs, unexpandedName } from "./job-plan.ts"
import { addJob, addRun, endJob, nextAttempt, noteRun, overall } from "./run-records.ts"
import { githubFacts } from "./runner.ts"
import { child, evaluate, holds, Text } from "./template.ts"
import type { JobDefinition } from "./workflow.ts"

/** A job as the `needs` context shows it. */
interface Result {
  readonly result: Conclusion
  readonly outputs: Readonly<Record<string, string>>
}

interface Progress {
  readonly payload: object
  /** By the job's key. An attempt runs the jobs that have none. */
  readonly results: Map<string, Result>
  cancelled: boolean
}

/** The job token's events start no run, except a dispatch, and these of a pull request, whose runs wait for approval. */
const heldActions = ["opened", "synchronize", "reopened"]

/** GitHub Actions: starts a run for each event that the workflow listens to, until the scope closes. */
export const startActions = Effect.fnUntraced(function* (installation: Installation) {
  const { model, workflow } = installation
  const lives = jobLives(installation, yield* Effect.scope)
  const attempts = yield* FiberSet.make()
  const fork = yield* FiberSet.runtime(attempts)()
  const runtime = yield* Effect.runtime()
  const progress = new Map<RunState, Progress>()

  model.dispatchInputs = workflow.dispatchInputs

  /** In the payload every input is text. In this context a boolean keeps its type. */
  const inputsOf = ({ cause: { details } }: RunState) =>
    Record.map(Predicate.isRecord(details?.inputs) ? details.inputs : {}, (value, name) =>
      workflow.dispatchInputs?.[name]?.type === "boolean" ? value === "true" : value,
    )

  const contextsOf = (run: RunState, event: object) => ({
    github: { ...githubFacts(model, run), event },
    inputs: inputsOf(run),
  })

  const runJob = Effect.fnUntraced(function* (
    run: RunState,
    state: Progress,
    definition: JobDefinition,
    needs: Readonly<Record<string, Result>>,
  ): Effect.fn.Return<Result> {
    const add = (name: string) => addJob(model, run, definition.key, name, definition.needs.length > 0)
    const before = Object.values(needs).map(({ result }) => result)
    const success = !state.cancelled && before.every((result) => result === "success")
    const status = { success, failure: before.includes("failure"), cancelled: state.cancelled, always: true }
    const scope = { contexts: { ...contextsOf(run, state.payload), needs }, status }
    const plans = yield* holds(definition.condition, scope).pipe(
      Effect.flatMap((wanted) => (wanted ? planJobs(workflow, definition, scope) : Effect.succeed([]))),
      Effect.either,
    )
    if (Either.isLeft(plans) || plans.right.length === 0) {
      const [result, why] = Either.isLeft(plans) ? (["failure", plans.left.message] as const) : (["skipped"] as const)
      endJob(model, add(unexpandedName(definition)), result, why)
      return { result, outputs: {} }
    }

    const jobs = plans.right.map((plan) => ({ plan, job: add(plan.name) }))
    const outputs = yield* Effect.forEach(
      jobs,
      ({ job, plan }) =>
        Effect.tap(lives.live(job, plan, state.payload), () => {
          if (!plan.failFast || job.conclusion === "success") return
          for (const sibling of jobs) lives.cancel(sibling.job, "another job of its matrix did not succeed")
        }),
      { concurrency: "unbounded" },
    )
    // An empty output of one job of a matrix does not replace another's.
    const given = outputs.flatMap((own) => Object.entries(own)).filter(([, value]) => value !== "")
    return { result: overall(jobs.map(({ job }) => job.conclusion)), outputs: Object.fromEntries(given) }
  })

  const attempt = Effect.fnUntraced(function* (run: RunState, state: Progress) {
    const jobs = yield* Effect.forEach(workflow.jobs, (definition) =>
      Effect.map(Deferred.make<Result>(), (done) => ({ definition, done })),
    )
    const settle = Effect.fnUntraced(function* ({ definition, done }: (typeof jobs)[number]) {
      const needs: Record<string, Result> = {}
      for (const other of jobs) {
        if (definition.needs.includes(other.definition.key)) needs[other.definition.key] = yield* other.done
      }
      const result = state.results.get(definition.key) ?? (yield* runJob(run, state, definition, needs))
      state.results.set(definition.key, result)
      yield* Deferred.succeed(done, result)
      return result.result
    })
    const results = yield* Effect.forEach(jobs, settle, { concurrency: "unbounded" })
    run.conclusion = state.cancelled ? "cancelled" : overall(results)
    run.updatedAt = model.now()
  })

  const begin = (run: RunState, state: Progress) => {
    Object.assign(run, { conclusion: undefined, startedAt: model.now(), updatedAt: model.now() })
    state.cancelled = false
    fork(attempt(run, state), { immediate: false })
  }

  const dispatch = (event: ItemEvent) => {
    const byJob = event.by.kind === "job" && event.name !== "workflow_dispatch"
    const held = event.name === "pull_request" && heldActions.includes(event.action)
    const names = byJob && !held ? [] : workflow.triggers(event)
    const fault = names.length > 0 ? model.faults.event?.(event) : undefined
    for (const name of fault === "no-run" ? [] : names) {
      const run = addRun(model, name, event)
      const state = { payload: eventJson(model, event), results: new Map(), cancelled: false }
      progress.set(run, state)
      const title = evaluate(Text, child(workflow.source, "run-name"), { contexts: contextsOf(run, state.payload) })
      run.title =
        Runtime.runSync(
          runtime,
          Effect.orElseSucceed(title, () => ""),
        ).trim() || run.defaultTitle
      if (fault === "no-jobs") run.conclusion = "failure"
      else if (!byJob && fault !== "needs-approval") begin(run, state)
      else {
        run.conclusion = "action_required"
        noteRun(model, run, "waits for approval")
      }
    }
  }
  model.listeners.add(({ event }) => event && dispatch(event))

  const cancel = (run: RunState) => {
    const state = progress.get(run)
    if (state === undefined || run.conclusion !== undefined) return
    state.cancelled = true
    for (const job of run.jobs) lives.cancel(job, "someone cancelled the run")
  }
  model.cancelRun = cancel

  return {
    /** Waits until no run is live. */
    idle: FiberSet.awaitEmpty(attempts),
    /** Ends a job as a lost runner does: nothing that it sends from now on reaches GitHub. */
    kill: lives.kill,

    cancel,

    /** The run starts as attempt 2, though attempt 1 had no job. */
    approve: (run: RunState, by = "maintainer") => {
      const state = progress.get(run)
      if (state === undefined || run.conclusion !== "action_required") return
      nextAttempt(model, run, by, () => false)
      noteRun(model, run, `is approved by ${by}`)
      begin(run, state)
    },

    /** Starts another attempt of a run that has ended. Gives whether there was anything to run. */
    rerun: (run: RunState, by: string, which: "all" | "failed" = "all"): boolean => {
      const state = progress.get(run)
      const eligible = which === "all" ? ["success", "skipped", "failure", "cancelled"] : ["failure", "cancelled"]
      if (state === undefined || !eligible.includes(run.conclusion ?? "")) return false
      for (const [key, { result }] of state.results)
        if (which === "all" || result !== "success") state.results.delete(key)
      nextAttempt(model, run, by, (job) => state.results.has(job.key))
      noteRun(model, run, `is run again by ${by}`)
      begin(run, state)
      return true
    },
  }
})
