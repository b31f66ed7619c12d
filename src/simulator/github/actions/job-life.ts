import { Cause, Deferred, Effect, Exit, Fiber, type Scope } from "effect"
import type { Model } from "../model.ts"
import type { JobState } from "../run-state.ts"
import { issueToken, jobLogin } from "../tokens.ts"
import { concurrencyGroups } from "./concurrency.ts"
import type { JobPlan } from "./job-plan.ts"
import { endJob, noteJob } from "./run-records.ts"
import { grace, grantedTo, type Runner, runStep, type Settings } from "./runner.ts"
import type { Workflow } from "./workflow.ts"

export interface Installation extends Settings {
  readonly model: Model
  readonly workflow: Workflow
  readonly runner: Runner
}

type Outputs = Readonly<Record<string, string>>

const lost = "its runner was lost"

const reasonOf = (cause: Cause.Cause<{ readonly message: string }>) =>
  (Cause.isDie(cause) ? undefined : [...Cause.failures(cause)][0]?.message) ?? Cause.pretty(cause)

/** Takes jobs from the queue to their end. Runners that outlive a kill are kept in `scope`. */
export const jobLives = (installation: Installation, scope: Scope.Scope) => {
  const { model } = installation
  const groups = concurrencyGroups(model.faults)
  const stops = new Map<JobState, Deferred.Deferred<{ readonly why: string; readonly killed: boolean }>>()

  const stop = (job: JobState, why: string, killed: boolean) => {
    const signal = stops.get(job)
    if (signal) Deferred.unsafeDone(signal, Exit.succeed({ why, killed }))
  }
  const cancel = (job: JobState, why: string) => stop(job, why, false)
  const revokeTokens = (job: JobState) => {
    for (const grant of model.grants.values()) if (grant.job === job.id) model.grants.delete(grant.token)
  }

  const queue = Effect.fnUntraced(function* (job: JobState, { concurrency }: JobPlan) {
    if (concurrency === undefined) return
    const delay = model.faults.queueDelay?.(job) ?? 0
    if (delay > 0) yield* Effect.sleep(delay)
    const turn = yield* Deferred.make<void>()
    const member = { job, admit: () => Deferred.unsafeDone(turn, Exit.void), cancel: (why: string) => cancel(job, why) }
    yield* Effect.acquireRelease(
      Effect.sync(() => groups.join(concurrency, member)),
      (leave) => Effect.sync(leave),
    )
    if (!(yield* Deferred.isDone(turn))) noteJob(model, job, "waits in the queue")
    yield* turn
  })

  const live = Effect.fnUntraced(function* (
    job: JobState,
    plan: JobPlan,
    payload: object,
  ): Effect.fn.Return<Outputs, never, Scope.Scope> {
    const stopped = yield* Deferred.make<{ readonly why: string; readonly killed: boolean }>()
    stops.set(job, stopped)
    yield* Effect.addFinalizer(() => Effect.sync(() => stops.delete(job)))

    if (model.faults.refusesJob?.(job)) {
      endJob(model, job, "failure", "it may not use its environment")
      return {}
    }

    const early = yield* Effect.raceFirst(stopped, Effect.as(queue(job, plan), undefined))
    if (early !== undefined) {
      endJob(model, job, "cancelled", early.why)
      return {}
    }

    job.startedAt = model.now()
    noteJob(model, job, "starts")
    const token = issueToken(model, { login: jobLogin, kind: "job", job: job.id }, grantedTo(job.run, plan.permissions))
    const work = yield* Effect.forkIn(runStep(installation, plan, { job, payload, token }), scope)
    const ending = yield* Effect.raceFirst(Fiber.await(work), stopped).pipe(
      Effect.timeoutTo({
        duration: plan.timeoutMinutes * 60_000,
        onSuccess: (first) => first,
        onTimeout: () => ({ why: `it ran for more than ${plan.timeoutMinutes} minutes`, killed: false }),
      }),
    )
    if (!Exit.isExit(ending)) {
      yield* Fiber.interruptFork(work)
      if (!ending.killed) yield* Effect.ignore(Effect.timeout(Fiber.await(work), grace))
    }
    const killed = !model.grants.has(token)
    revokeTokens(job)

    job.crashed = Exit.isExit(ending) && Exit.isFailure(ending) && Cause.isDie(ending.cause)
    if (killed) endJob(model, job, "failure", lost)
    else if (!Exit.isExit(ending)) endJob(model, job, "cancelled", ending.why)
    else if (Exit.isFailure(ending)) endJob(model, job, "failure", reasonOf(ending.cause))
    else endJob(model, job, "success")
    return !killed && Exit.isExit(ending) && Exit.isSuccess(ending) ? ending.value : {}
  }, Effect.scoped)

  return {
    live,
    cancel,
    kill: (job: JobState) => {
      revokeTokens(job)
      stop(job, lost, true)
    },
  }
}
