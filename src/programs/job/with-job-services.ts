import { type Context, Effect, Option, Ref } from "effect"
import type { StageJob } from "../../domain/stage/harness.ts"
import { annotate } from "../annotate.ts"
import { AgentMetrics } from "./agent-metrics.ts"
import { CurrentJob } from "./current-job.ts"
import { type Failure, postFailureReceipt } from "./failure-receipt.ts"
import { ItemTracker } from "./item-tracker.ts"
import { Receipts } from "./receipts.ts"
import type { Outcome } from "./run-job.ts"
import { StatusComment } from "./status-comment.ts"
import { Watcher } from "./watcher.ts"

/** What is left of GitHub's 7.5 s once a cancelled job's agent has ended. */
const cancelTimeout = "3 seconds"

type JobService = CurrentJob | AgentMetrics | ItemTracker | Watcher | Receipts | StatusComment

/** The services that last as long as one job, each made from the ports and those below it. Layers take far longer to build. */
const makeServices = (stageJob: StageJob) =>
  Effect.context<JobService>().pipe(
    Effect.provideServiceEffect(StatusComment, StatusComment.make),
    Effect.provideServiceEffect(Receipts, Receipts.make),
    Effect.provideServiceEffect(Watcher, Watcher.make),
    Effect.provideServiceEffect(ItemTracker, ItemTracker.make),
    Effect.provideServiceEffect(AgentMetrics, AgentMetrics.make),
    Effect.provideService(CurrentJob, stageJob),
  )

/** Runs a job with its services. If it fails or is cancelled, even while they are built, it tries to leave a receipt. */
export const withJobServices = <E extends { readonly message: string }, R>(
  stageJob: StageJob,
  job: Effect.Effect<Outcome, E, R>,
) => {
  const { item, runId: run, attempt } = stageJob.job
  return Effect.gen(function* () {
    yield* annotate({ stage: stageJob.harness.stage, item, run, attempt })
    const built = yield* Ref.make(Option.none<Context.Context<JobService>>())
    const build = Effect.tap(makeServices(stageJob), (context) => Ref.set(built, Option.some(context)))
    const withServices = <A, Failed, Needs>(work: Effect.Effect<A, Failed, Needs>) =>
      Effect.flatMap(
        Effect.orElse(Effect.flatten(built), () => build),
        (context) => Effect.provide(work, context),
      )
    const leaveReceipt = (why: Failure) =>
      Effect.catchAll(withServices(postFailureReceipt(why)), ({ message }) =>
        Effect.logWarning(`No receipt was written, so the next job will write it: ${message}`),
      )
    return yield* withServices(job).pipe(
      Effect.tapErrorCause(leaveReceipt),
      Effect.onInterrupt(() =>
        leaveReceipt("cancelled").pipe(Effect.interruptible, Effect.timeoutOption(cancelTimeout)),
      ),
    )
  }).pipe(
    Effect.tap((outcome) => annotate({ outcome })),
    Effect.scoped,
    Effect.withSpan("runStage"),
  )
}
