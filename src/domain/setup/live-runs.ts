/** Judges the assumptions about GitHub's records of runs and jobs. */
import { isPostEvent } from "../decide/request-ref.ts"
import { parseRunName } from "../github/provenance.ts"
import { counted } from "../text/words.ts"
import {
  type Evidence,
  isOfEvent,
  type Look,
  lastLook,
  looksOf,
  routeOf,
  type SeenRun,
  stageJobOf,
  statusIn,
} from "./live-evidence.ts"
import { failed, held, ifAnswered, type Judge, notReached, unobserved } from "./live-outcome.ts"
import { waitMinutes } from "./live-plan.ts"

/** How many seconds a record may be late. A job waits twice as long for a verdict. */
export const lateSeconds = 30

export const noRuns = unobserved("The listing showed no run.")

const isRefused = ({ run, jobs }: SeenRun) =>
  jobs.length === 0 && (run.conclusion === "failure" || run.conclusion === "startup_failure")

export const start: Judge = ({ opening, plan }) => {
  if (opening === undefined) return notReached
  const { runs, last } = opening
  if (statusIn(last) !== undefined || runs.some((seen) => stageJobOf(seen, plan) !== undefined))
    return held("Route chose the review.")
  const [first] = runs
  const hint = plan.queues ? " Enterprise Server may refuse `queue: max`." : ""
  if (first === undefined) return failed(`No run began within ${waitMinutes.run} minutes.${hint}`)
  if (isRefused(first)) return failed(`GitHub refused the workflow: its run failed with no jobs.${hint}`)
  if (first.run.conclusion === "action_required") return failed("The run waits for approval.")
  const { conclusion } = routeOf(first) ?? {}
  if (conclusion === undefined) return failed("Route did not end. It may have no runner.")
  return failed(conclusion === "success" ? "Route did not choose the review." : "Route failed.")
}

export const target: Judge = ({ opening }) => {
  if (opening === undefined) return notReached
  if (opening.runs.length === 0) return noRuns
  const runs = opening.runs.filter(isOfEvent("pull_request_target"))
  if (runs.some(isRefused)) return failed("Its run failed with no jobs.")
  return runs.some(({ jobs }) => jobs.length > 0)
    ? held("Its run had jobs.")
    : unobserved("No job ran for that event, which the workflow may not use.")
}

export const environment: Judge = ({ opening, plan }) => {
  if (opening === undefined) return notReached
  const jobs = opening.runs.flatMap((seen) => stageJobOf(seen, plan) ?? [])
  if (jobs.some(({ startedAt }) => startedAt !== undefined)) return held("A stage job started.")
  return jobs.some(({ conclusion }) => conclusion === "failure")
    ? failed("A stage job failed before it got a runner.")
    : unobserved("No stage job got a runner.")
}

/** A look reads the listing before the jobs, so only the next look's title is from after Route's end. */
export const runName: Judge = (evidence) => {
  const looks = looksOf(evidence)
  const hadRouted = (before: Look | undefined, { run }: SeenRun) =>
    before?.runs.some((seen) => seen.run.id === run.id && routeOf(seen)?.conclusion !== undefined)
  const titled = looks.flatMap(({ runs, item }, index) =>
    runs
      .filter((seen) => hadRouted(looks[index - 1], seen))
      .map(({ run: { id, title, event } }) => {
        const name = parseRunName(title)
        return { id, fits: name?.item === item.number && (!isPostEvent(event) || name.comment !== undefined) }
      }),
  )
  const count = (some: typeof titled) => counted(new Set(some.map(({ id }) => id)).size, "run")
  const wrong = titled.filter(({ fits }) => !fits)
  if (wrong.length > 0) return failed(`${count(wrong)} had another title after Route.`)
  return titled.length > 0 ? held(`${count(titled)} had it.`) : unobserved("No Route was seen to end.")
}

export const listing: Judge = (evidence) => {
  const [looks, last] = [looksOf(evidence), lastLook(evidence)]
  if (last === undefined) return notReached
  const runs = new Map(looks.flatMap(({ runs }) => runs.map(({ run }) => [run.id, run.createdAt] as const)))
  if (runs.size === 0) return statusIn(last) ? failed("A job ran, and its run was never listed.") : noRuns
  const delays = [...runs].flatMap(([id, createdAt]) =>
    looks.filter(({ listed }) => !listed.has(id)).map(({ at }) => at - createdAt),
  )
  const seconds = Math.round(Math.max(0, ...delays) / 1000)
  return seconds > lateSeconds
    ? failed(`A run was missing ${seconds} s after it began.`)
    : held(`Each run was listed at most ${seconds} s late.`)
}

/** The looks of the steering step in which the first job was still at work. */
export const looksDuringReview = ({ opening, steering, plan }: Evidence): ReadonlyArray<Look> => {
  const isFirst = ({ run }: SeenRun) => opening?.runs.some((seen) => seen.run.id === run.id)
  const isWorking = (seen: SeenRun) => {
    const job = stageJobOf(seen, plan)
    return job?.startedAt !== undefined && job.conclusion === undefined
  }
  return steering?.looks.filter(({ runs }) => runs.some((seen) => isFirst(seen) && isWorking(seen))) ?? []
}

/** The runs that we started while the review ran, as each of those looks showed them. */
const followUpsIn = ({ steering }: Evidence, { runs }: Look) =>
  runs.filter(({ run }) => steering?.runs.some((seen) => seen.run.id === run.id))

export const secondsSinceRoute = (seen: SeenRun, { at }: Look): number => {
  const { conclusion, completedAt = at } = routeOf(seen) ?? {}
  return conclusion === "success" ? (at - completedAt) / 1000 : 0
}

export const endedTooSoon = unobserved("The review ended too soon. Run the test again.")

export const waiting: Judge = (evidence) => {
  if (evidence.steering === undefined) return notReached
  if (evidence.steering.runs.length === 0) return noRuns
  const sightings = looksDuringReview(evidence).flatMap((look) =>
    followUpsIn(evidence, look).map((seen) => ({ look, seen, job: stageJobOf(seen, evidence.plan) })),
  )
  // Route has to choose the stage for our command. For another event it may choose nothing.
  const isHidden = ({ look, seen, job }: (typeof sightings)[number]) =>
    job === undefined &&
    parseRunName(seen.run.title)?.comment === evidence.steering?.comment &&
    secondsSinceRoute(seen, look) > lateSeconds / 2
  if (sightings.some(isHidden)) return failed("The command's job was not listed while it waited.")
  return sightings.some(({ job }) => job !== undefined) ? held("A job was listed while it waited.") : endedTooSoon
}

const followUpJobs = ({ steering, plan }: Evidence) => steering?.runs.flatMap((seen) => stageJobOf(seen, plan) ?? [])

export const eviction: Judge = (evidence) => {
  if (evidence.plan.queues) return unobserved("The workflow has `queue: max`, so no job is evicted.")
  const jobs = followUpJobs(evidence)
  if (jobs === undefined) return notReached
  const cancelled = jobs.filter(({ conclusion }) => conclusion === "cancelled")
  if (cancelled.some(({ startedAt }) => startedAt !== undefined)) return failed("An evicted job had a runner's name.")
  if (jobs.some(({ conclusion, startedAt }) => startedAt === undefined && conclusion && conclusion !== "cancelled"))
    return failed("An evicted job did not end as `cancelled`.")
  return cancelled.length > 0
    ? held(`${counted(cancelled.length, "job")} ended in that way.`)
    : unobserved("No job was seen to be evicted.")
}

export const queue: Judge = (evidence) => {
  if (!evidence.plan.queues) return unobserved("The workflow does not have `queue: max`.")
  const jobs = followUpJobs(evidence)
  if (jobs === undefined) return notReached
  if (jobs.some(({ conclusion }) => conclusion === "cancelled")) return failed("A waiting job was cancelled.")
  const counts = looksDuringReview(evidence).map(
    (look) => followUpsIn(evidence, look).filter((seen) => stageJobOf(seen, evidence.plan) !== undefined).length,
  )
  const most = Math.max(0, ...counts)
  return most > 1 ? held(`${most} jobs waited together.`) : unobserved("No two jobs were seen to wait together.")
}

export const dispatch: Judge = ({ dispatch, steering, plan }) => {
  if (dispatch?._tag === "Left" && dispatch.left === "refused") return failed("The workflow refused the dispatch.")
  return ifAnswered(steering && dispatch, () => {
    const seen = steering?.runs.find(isOfEvent("workflow_dispatch"))
    if (seen === undefined) return failed("No run named the pull request.")
    if (stageJobOf(seen, plan) !== undefined || seen.run.conclusion === "cancelled")
      return held("Route chose the review, for a dispatch with your token.")
    return seen.run.conclusion === undefined ? notReached : failed("Route did not choose the review.")
  })
}

export const ci: Judge = ({ ci }) =>
  ifAnswered(ci, ({ listed, logged }) => {
    if (!listed) return failed("The listing by `head_sha` lacked the head's run.")
    return logged ? held("Both were read, with your token.") : failed("A finished job had no log.")
  })
