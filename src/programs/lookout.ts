import { Clock, Context, Duration, Effect, Ref } from "effect"
import type { Harness } from "../domain/harness.ts"
import type { Item } from "../domain/item.ts"
import type { Job } from "../domain/job.ts"
import type { Logins, Shown } from "../domain/ledger.ts"
import { bindsByTitle, type FollowUp, named, type Subject, Verdict } from "../domain/provenance.ts"
import { type Audience, type Decision, Doubt, doubtsOn, reconcile } from "../domain/reconcile.ts"
import { lookBack, type Now } from "../domain/request.ts"
import { stageJobName } from "../domain/run.ts"
import { explains, worthJudging } from "../domain/survey.ts"
import { Forge, ForgeError } from "../services/forge.ts"
import { type Docket, enter, findings, isDecided, seekVerdict } from "./verdicts.ts"

/** The job that we are, and its stage. */
export interface Assignment {
  readonly harness: Harness
  readonly job: Job
  /** The names of all stages. */
  readonly stages: ReadonlyArray<string>
}

export class Pace extends Context.Reference<Pace>()("flightsteer/Pace", {
  defaultValue: () => ({
    /** Between polls of a run whose verdict is pending. */
    quick: Duration.seconds(1),
    /** How long a doubt is waited for. */
    patience: Duration.seconds(60),
    /** The item is read this often even if the doorbell is silent. */
    safety: Duration.minutes(5),
  }),
}) {}

export interface View {
  readonly shown: Shown
  readonly audience: Audience
  /** The doubts that are worth requests. */
  readonly concern: (doubt: Doubt) => boolean
}

export interface Look {
  readonly now: Now
  readonly decision: Decision
  /** The doubts of concern that are still worth waiting for, and whether a run that may explain each is under way. */
  readonly doubts: ReadonlyArray<{ readonly doubt: Doubt; readonly coming: boolean }>
  /** No listing has shown our own run yet, so none can be believed. */
  readonly lagging: boolean
}

/** One job's eyes on its item. For one fiber at a time. */
export interface Lookout {
  readonly logins: Logins | undefined
  /** It knows of no run but its own. */
  readonly blind: boolean
  /** The item as it was last read. */
  readonly item: Effect.Effect<Item>
  readonly read: Effect.Effect<Item, ForgeError>
  /** Seeks the verdicts that the item calls for, then decides. What it cannot learn stays a doubt. */
  readonly look: (view: View) => Effect.Effect<Look>
}

interface Knowledge {
  readonly item: Item
  readonly own: FollowUp
  readonly docket: Docket
  readonly lagging: boolean
  readonly identified: boolean
}

const orBlind = <A>(what: string, effect: Effect.Effect<A, ForgeError>) =>
  Effect.catchAll(effect, ({ message }) =>
    Effect.as(Effect.logWarning(`Working unsteered, because ${what}: ${message}`), undefined),
  )

const keyOfDoubt = Doubt.$match({
  Command: ({ comment }) => `${comment.id}`,
  Change: ({ aspect, value }) => `${aspect}:${value}`,
})

export const makeLookout = Effect.fn("makeLookout")(function* ({ harness, job, stages }: Assignment) {
  const forge = yield* Forge
  const pace = yield* Pace
  const logins = yield* orBlind(
    "our login is unknown",
    Effect.all({ job: forge.login("job"), publisher: forge.login("publisher") }),
  )
  const reference = yield* orBlind("our run cannot be read", forge.run(job.runId))
  const subject: Subject | undefined = logins && reference && { item: job.item, stage: harness.stage, reference }
  if (subject !== undefined && !bindsByTitle(subject)) {
    yield* Effect.logWarning("The workflow has no run-name of ours, so no command can reach this run.")
  }

  const at = reference?.attemptedAt ?? (yield* Clock.currentTimeMillis)
  const since = at - Duration.toMillis(lookBack)
  const knowledge = yield* Ref.make<Knowledge>({
    item: yield* forge.item(job.item),
    own: {
      runId: job.runId,
      attempt: job.attempt,
      event: reference?.event ?? "unknown",
      actor: job.comment?.author ?? reference?.actor ?? "ghost",
      at,
      comment: job.comment?.id,
      startedAt: undefined,
      evictedAt: undefined,
    },
    docket: new Map(),
    lagging: subject !== undefined,
    identified: false,
  })
  const vigil = yield* Ref.make({ noticed: new Map<string, number>(), listAt: 0 })

  const nowOf = ({ item, own, docket }: Knowledge): Now => {
    const found = findings([...docket.values()])
    const others = found.accepted.filter(({ runId, attempt }) => runId !== own.runId || attempt !== own.attempt)
    return { harness, stages, item, since, own, accepted: [own, ...others], refused: found.refused }
  }

  /** A follow-up is known by its job's name, so ours must have that name too. */
  const identify = Effect.fnUntraced(function* (known: Knowledge) {
    if (known.identified) return known
    const name = stageJobName(harness.stage)
    const ours = named(yield* forge.jobs(job.runId), name).find(({ attempt }) => attempt === job.attempt)
    if (ours === undefined) {
      return yield* new ForgeError({ reason: "not-found", message: `our own run lists no job named "${name}"` })
    }
    return { ...known, identified: true, own: { ...known.own, startedAt: ours.startedAt } }
  })

  const list = Effect.fnUntraced(function* (subject: Subject, doubts: ReadonlyArray<Doubt>) {
    const { item, lagging } = yield* Ref.get(knowledge)
    const commands = doubts.filter(Doubt.$is("Command")).map(({ comment }) => comment.createdAt)
    const must = Math.min(lagging ? at : Infinity, ...commands)
    const listing = yield* forge.runs(subject.reference.workflowId, {
      must,
      should: lagging ? Math.max(since, item.createdAt) : must,
    })
    const current =
      listing.some((run) => run.id === job.runId || run.createdAt >= at) || (job.attempt > 1 && listing.length > 0)
    yield* Ref.update(knowledge, (known) => ({
      ...known,
      docket: enter(known.docket, subject, listing),
      lagging: lagging && !current,
    }))
  })

  /** What it learns is kept only together with a read of the item that came after it. */
  const judgeRuns = Effect.fnUntraced(
    function* (subject: Subject, shown: Shown, doubts: ReadonlyArray<Doubt>) {
      let known = yield* Ref.get(knowledge)
      const asked = new Set<number>()
      let accepted = false
      while (true) {
        const worthwhile = worthJudging(shown, nowOf(known), doubts)
        const next = [...known.docket.values()].find(
          (entry) => !isDecided(entry) && !asked.has(entry.run.id) && worthwhile(entry.run),
        )
        if (next === undefined) break
        asked.add(next.run.id)
        known = yield* identify(known)
        const judged = yield* seekVerdict(subject, next.run)
        if (Verdict.$is("Rejected")(judged.verdict))
          yield* Effect.logInfo(`Run ${next.run.id} is rejected: ${judged.verdict.reason}.`)
        accepted ||= Verdict.$is("Accepted")(judged.verdict)
        known = { ...known, docket: new Map(known.docket).set(next.run.id, judged) }
      }
      yield* Ref.set(knowledge, accepted ? { ...known, item: yield* forge.item(job.item) } : known)
    },
    Effect.provideService(Forge, forge),
  )

  /** The doubts of concern, each with the time since it was first noticed. A new one makes a listing due. */
  const weigh = Effect.fnUntraced(function* ({ shown, concern }: View) {
    const time = yield* Clock.currentTimeMillis
    const known = yield* Ref.get(knowledge)
    const now = nowOf(known)
    const all = subject === undefined ? [] : doubtsOn(shown, now).filter(concern)
    const { noticed } = yield* Ref.updateAndGet(vigil, (last) => ({
      noticed: new Map(all.map(keyOfDoubt).map((key) => [key, last.noticed.get(key) ?? time])),
      listAt: all.some((doubt) => !last.noticed.has(keyOfDoubt(doubt))) ? time : last.listAt,
    }))
    const coming = findings([...known.docket.values()]).coming
    const doubts = all.map((doubt) => ({
      doubt,
      age: time - (noticed.get(keyOfDoubt(doubt)) ?? time),
      coming: coming.some((run) => explains(run, doubt)),
    }))
    const young = doubts.filter(({ age }) => age < Duration.toMillis(pace.patience))
    return { time, now, lagging: known.lagging, all, doubts, young }
  })

  const warnOnce = yield* Effect.cachedFunction((message: string) =>
    Effect.logWarning(`Follow-ups cannot be seen: ${message}`),
  )

  const survey = Effect.fnUntraced(function* (subject: Subject, view: View) {
    const { time, lagging, all, young } = yield* weigh(view)
    if (all.length === 0 && !lagging) return
    const due = time >= (yield* Ref.get(vigil)).listAt
    if (due)
      yield* Effect.catchAll(
        list(
          subject,
          young.map(({ doubt }) => doubt),
        ),
        ({ message }) => warnOnce(message),
      )
    yield* Effect.catchAll(judgeRuns(subject, view.shown, all), ({ message }) => warnOnce(message))
    if (!due) return
    // Listings count against the rate limit, so they thin out as a doubt ages, and while its run is being polled.
    const { doubts } = yield* weigh(view)
    const pauses = doubts.map(({ age, coming }) => Math.max(age / 2, coming ? 30_000 : 2000))
    const pause = Math.min(lagging ? 5000 : Duration.toMillis(pace.safety), ...pauses)
    yield* Ref.update(vigil, (last) => ({ ...last, listAt: time + pause }))
  })

  const lookout: Lookout = {
    logins,
    blind: subject === undefined,
    item: Effect.map(Ref.get(knowledge), ({ item }) => item),
    read: Effect.tap(forge.item(job.item), (item) => Ref.update(knowledge, (known) => ({ ...known, item }))),
    look: Effect.fnUntraced(function* (view) {
      if (subject !== undefined) yield* survey(subject, view)
      const { now, young, lagging } = yield* weigh(view)
      return { now, decision: reconcile(view.shown, now, view.audience), doubts: young, lagging }
    }),
  }
  return lookout
})
