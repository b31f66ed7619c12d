import { Effect } from "effect"
import { commentOf, hasRouted, isBound, judge, needsSecondRead, type Subject, Verdict } from "../domain/provenance.ts"
import type { Run } from "../domain/run.ts"
import { Forge } from "../services/forge.ts"

/** A run of the item, and the verdict on it if one was sought. */
export interface Judged {
  readonly run: Run
  readonly verdict: Verdict | undefined
}

/** The item's runs, by id. */
export type Docket = ReadonlyMap<number, Judged>

export const isDecided = ({ verdict }: Judged): boolean => verdict !== undefined && !Verdict.$is("Pending")(verdict)

/** Adds a listing. An early title that names another item is never remembered, and a new attempt is judged anew. */
export const enter = (docket: Docket, subject: Subject, listing: ReadonlyArray<Run>): Docket => {
  const next = new Map(docket)
  for (const run of listing.filter((listed) => isBound(subject, listed))) {
    const known = next.get(run.id)
    if (known === undefined || known.run.attempt < run.attempt) next.set(run.id, { run, verdict: undefined })
    else if (!isDecided(known)) next.set(run.id, { ...known, run })
  }
  return next
}

export const findings = (all: ReadonlyArray<Judged>) => ({
  accepted: all.flatMap(({ verdict }) => (Verdict.$is("Accepted")(verdict) ? verdict.followUps : [])),
  refused: new Set(all.flatMap(({ run, verdict }) => (Verdict.$is("Rejected")(verdict) ? (commentOf(run) ?? []) : []))),
  /** Runs without a verdict whose job, if they get one, is still to come. */
  coming: all
    .filter(({ run, verdict }) => Verdict.$is("Pending")(verdict) && run.conclusion !== "cancelled")
    .map(({ run }) => run),
})

/** Reads a run's jobs and, once Route has ended, the run again: only then is its title sure. */
export const seekVerdict = Effect.fnUntraced(function* (subject: Subject, run: Run) {
  const forge = yield* Forge
  const jobs = yield* forge.jobs(run.id)
  const verdict = judge(subject, run, jobs)
  const sure = Verdict.$is("Accepted")(verdict) ? !needsSecondRead(subject, run) : run.conclusion !== undefined
  if (sure || !hasRouted(jobs)) return { run, verdict }
  const fresh = yield* forge.run(run.id)
  // These jobs are older than the fresh record, so even if the run has ended, one may be missing from them.
  return { run: fresh, verdict: judge(subject, { ...fresh, conclusion: undefined }, jobs) }
})
