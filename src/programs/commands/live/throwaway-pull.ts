import { Clock, type Duration, Effect, Exit, Random } from "effect"
import { parseRunName } from "../../../domain/github/provenance.ts"
import type { Run } from "../../../domain/github/run.ts"
import { type LivePlan, liveName, liveTexts } from "../../../domain/setup/live-plan.ts"
import { Forge, ForgeError } from "../../../services/forge.ts"
import { LiveRepository } from "../../../services/live-repository.ts"

export interface ThrowawayPull {
  readonly branch: string
  readonly number: number
  readonly firstHead: string
  readonly createdAt: number
  /** How many milliseconds GitHub's clock is ahead of ours, at least. */
  readonly skew: number
}

export const newBranchName = Effect.map(
  Random.nextIntBetween(36 ** 7, 36 ** 8),
  (number) => `${liveName}-${number.toString(36)}`,
)

/** A run shows the pull request's title until it has its `run-name`. */
export const isRunOf = ({ branch, number }: Pick<ThrowawayPull, "branch" | "number">, run: Run): boolean =>
  parseRunName(run.title)?.item === number || run.title === liveTexts.title(branch) || run.pulls.includes(number)

/** Gives up after so long, also inside a finalizer. */
const within =
  (duration: Duration.DurationInput) =>
  <A, R>(call: Effect.Effect<A, ForgeError, R>) =>
    Effect.timeoutFail(Effect.interruptible(call), {
      duration,
      onTimeout: () => new ForgeError({ reason: "unavailable", message: "GitHub did not answer in time." }),
    })

/** Ctrl-C waits for such a call, or else it could make something after the clean-up has looked for it. */
const toItsEnd = <A>(call: Effect.Effect<A, ForgeError>) => Effect.uninterruptible(within("30 seconds")(call))

export const openThrowawayPull = Effect.fn("openThrowawayPull")(function* (branch: string, { sound }: LivePlan) {
  const [forge, repository] = [yield* Forge, yield* LiveRepository]
  const base = yield* forge.defaultBranch
  const [tip] = (yield* forge.branch(base)).commits
  if (tip === undefined) return yield* new ForgeError({ reason: "not-found", message: `${base} has no commit.` })
  yield* toItsEnd(repository.createBranch(branch, tip.sha))
  const firstHead = yield* repository.commit(branch, tip.sha, sound)
  const number = yield* toItsEnd(
    repository.openPull({ branch, base, title: liveTexts.title(branch), body: liveTexts.body }),
  )
  const openedAt = yield* Clock.currentTimeMillis
  const { createdAt } = yield* forge.item(number)
  return { branch, number, firstHead, createdAt, skew: createdAt - openedAt } satisfies ThrowawayPull
})

/**
 * Removes all that there is of a branch, and says whether that worked. It finds the pull request by the branch, since
 * the answer that had its number may have been lost. After a signal the process has seven seconds left.
 */
export const cleanUp = Effect.fn("cleanUp")(function* (branch: string, ending: Exit.Exit<unknown, unknown>) {
  const [forge, repository] = [yield* Forge, yield* LiveRepository]
  const tried = (remedy: string, call: Effect.Effect<unknown, ForgeError>) =>
    Effect.matchEffect(within(Exit.isInterrupted(ending) ? "5 seconds" : "1 minute")(call), {
      onSuccess: () => Effect.succeed(true),
      onFailure: ({ message }) => Effect.as(Effect.logWarning(`${message} ${remedy}`), false),
    })
  const found = yield* Effect.cached(forge.branch(branch))

  // Deleting the branch closes its pull request too, so it is tried whatever else has failed.
  const remove = Effect.gen(function* () {
    const { commits, pulls = [] } = (yield* Effect.orElseSucceed(found, () => undefined)) ?? {}
    for (const { number, open } of pulls) if (open) yield* Effect.ignore(repository.closePull(number))
    if (commits?.length !== 0) yield* repository.deleteBranch(branch)
  })

  const cancelRuns = Effect.gen(function* () {
    const [{ pulls }, runs] = yield* Effect.all([found, repository.runs(Infinity)], { concurrency: 2 })
    const live = runs.filter((run) => !run.conclusion && pulls.some(({ number }) => isRunOf({ branch, number }, run)))
    yield* Effect.forEach(live, ({ id }) => repository.cancelRun(id), { concurrency: 4 })
  })

  yield* Effect.logInfo(`Cleaning up ${branch}.`)
  const done = yield* Effect.all(
    [
      tried(`Delete the branch ${branch} yourself, which closes its pull request.`, remove),
      tried("If a run of the pull request is still live, cancel it under Actions.", cancelRuns),
    ],
    { concurrency: 2 },
  )
  return done.every(Boolean)
})
