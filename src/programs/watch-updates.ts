import { Effect, Option, Ref, Stream } from "effect"
import { advance, Decision, type Update } from "../domain/decide/reconcile.ts"
import { readLedger } from "../domain/receipt/ledger.ts"
import { trustingNone } from "../domain/receipt/signer.ts"
import type { StageJob } from "../domain/stage/harness.ts"
import { FollowUps } from "../services/follow-ups.ts"
import { Forge, ForgeError } from "../services/forge.ts"
import { CurrentJob } from "./job/current-job.ts"
import { ItemTracker, type PollOptions } from "./job/item-tracker.ts"
import { observationsOf } from "./job/observations.ts"
import { Watcher } from "./job/watcher.ts"

/**
 * Each update that Route authorized for a stage's job, starting with the one that the job was started for. It ends when
 * someone stops the stage or closes the item. It neither reads nor writes a receipt, so the jobs that wait behind it will not skip.
 */
export const watchUpdates = (stageJob: StageJob): Stream.Stream<Update, ForgeError, Forge | FollowUps> =>
  Effect.gen(function* () {
    const sofar = yield* Ref.make(readLedger(yield* ItemTracker.item, stageJob.harness, trustingNone).handled)
    const options = Effect.map(
      Ref.get(sofar),
      (handled): PollOptions => ({ handled, audience: "new", waitFor: () => true }),
    )
    return observationsOf(yield* Watcher, options).pipe(
      Stream.takeWhile(({ decision }) => decision._tag !== "Halt"),
      Stream.filterMap(({ decision }) => Option.liftPredicate(decision, Decision.$is("Update"))),
      Stream.tap((update) => Ref.update(sofar, (handled) => advance(handled, update))),
    )
  }).pipe(
    Effect.provideServiceEffect(Watcher, Watcher.make),
    Effect.provideServiceEffect(ItemTracker, ItemTracker.make),
    Effect.provideService(CurrentJob, stageJob),
    Stream.unwrapScoped,
  )
