import { Context, type Duration, Effect, Ref } from "effect"
import type { Update } from "../../domain/decide/reconcile.ts"
import { checksIn } from "../../domain/item/checks.ts"
import { type Diff, pathsOf } from "../../domain/item/diff.ts"
import type { Item } from "../../domain/item/item.ts"
import {
  budgets,
  describeChecks,
  describeIssue,
  describeLog,
  issueText,
  mostLogs,
  withFates,
} from "../../domain/prompt/background.ts"
import { inputs } from "../../domain/prompt/brief.ts"
import { defang } from "../../domain/prompt/defang.ts"
import { fenced } from "../../domain/prompt/envelope.ts"
import { plainLog } from "../../domain/prompt/log-excerpt.ts"
import { readLedger } from "../../domain/receipt/ledger.ts"
import { signerFor } from "../../domain/receipt/signer.ts"
import { canCommit } from "../../domain/stage/harness.ts"
import { sanitize } from "../../domain/text/sanitize.ts"
import { Credentials } from "../../services/credentials.ts"
import { Forge, type ForgeError, isBusy } from "../../services/forge.ts"
import { CurrentJob } from "../job/current-job.ts"
import { OpenCheckout } from "../job/open-checkout.ts"
import { Receipts } from "../job/receipts.ts"

const timeouts = { brief: "1 minute", steer: "10 seconds" } as const

/** Gives nothing if the read fails, is slow, or would use the rate limit's reserve. The agent then works without it. */
const optional =
  (timeout: Duration.DurationInput) =>
  <A>(read: Effect.Effect<A, ForgeError>) =>
    Effect.flatMap(Forge, ({ hasRateBudget }) => Effect.whenEffect(read, hasRateBudget)).pipe(
      Effect.flatten,
      Effect.timeout(timeout),
      Effect.catchAll((error) => {
        const why = error._tag === "ForgeError" ? error.message : "GitHub is slow, or its rate limit is low."
        return Effect.as(Effect.logWarning(`The agent gets less context. ${why}`), undefined)
      }),
    )

/** `known` are the jobs whose logs the agent already has. */
const readCi = Effect.fnUntraced(function* (head: string, known: ReadonlySet<number>, timeout: Duration.DurationInput) {
  const forge = yield* Forge
  const attempt = optional(timeout)
  const [workflows, statuses] = yield* Effect.all(
    [attempt(forge.workflowChecks(head)), attempt(forge.statuses(head))],
    {
      concurrency: 2,
    },
  )
  const checks = [...(workflows ?? []), ...checksIn(statuses ?? [])]
  const failed = checks.flatMap(({ name, job }) => (job === undefined || known.has(job) ? [] : [{ name, job }]))
  const logs = yield* Effect.forEach(
    failed.slice(0, mostLogs),
    (check) => Effect.map(attempt(forge.jobLog(check.job)), (log) => (log === undefined ? [] : [{ ...check, log }])),
    { concurrency: mostLogs },
  )
  const unread = workflows === undefined ? ["The state of CI's workflows could not be read."] : []
  return { summary: [...unread, ...describeChecks(head, checks)], logs: logs.flat() }
})

/** One key signs for all stages, so each can read the others' receipts. */
const fatesOfAllStages = Effect.gen(function* () {
  const { harness, stages } = yield* CurrentJob
  const { signingKey } = yield* Credentials
  const { repository } = yield* Forge
  const { fates: own } = yield* Receipts.ledger
  const others = stages.filter((stage) => stage !== harness.stage)
  const read = (item: Item, stage: string) =>
    signingKey
      ? readLedger(item, { ...harness, stage }, signerFor(signingKey, { repository, item: item.number, stage })).fates
      : []
  return (item: Item) => [...others.flatMap((stage) => read(item, stage)), ...own]
})

/** Makes the calls to GitHub that a brief needs. */
export const readBackground = Effect.fn("readBackground")(function* ({ number, pull }: Item) {
  const forge = yield* Forge
  const checkout = yield* OpenCheckout
  const { mask } = yield* Credentials
  const fatesOn = yield* fatesOfAllStages
  const { harness, job } = yield* CurrentJob
  // Just after a push CI has little to say, so a busy repository spends no calls on it.
  const needsCi = job.comment !== undefined || job.attempt > 1 || canCommit(harness) || !(yield* isBusy)
  const [issues = [], opening] = pull
    ? yield* Effect.all(
        [
          optional(timeouts.brief)(forge.closingIssues(number)),
          needsCi ? readCi(pull.head, new Set(), timeouts.brief) : Effect.succeed(undefined),
        ],
        { concurrency: 2 },
      )
    : []
  const given = yield* Ref.make({ summary: "", jobs: new Set<number>(), guidance: new Set<string>() })

  // A colour or an invisible character inside a secret would hide it from the mask.
  const masked = (text: string) => mask(sanitize(text))

  const stageIssues = (folder: string) =>
    Effect.forEach(issues, (issue, index) => {
      const [name, text] = [inputs.issue(index + 1), masked(issueText(issue))]
      const item = describeIssue(text, budgets.issues / issues.length, `${folder}/${name}`)
      return Effect.as(checkout.stage(name, fenced([defang(text)])), item)
    })

  const stageCi = Effect.fnUntraced(function* (ci: NonNullable<typeof opening>, folder: string) {
    const before = yield* Ref.getAndUpdate(given, (sofar) => ({
      ...sofar,
      summary: ci.summary.join(),
      jobs: new Set([...sofar.jobs, ...ci.logs.map(({ job }) => job)]),
    }))
    const excerpts = yield* Effect.forEach(ci.logs, ({ name, job, log }) => {
      const text = mask(plainLog(log))
      const item = describeLog(masked(name), text, budgets.logs / ci.logs.length, `${folder}/${inputs.log(job)}`)
      return Effect.as(checkout.stage(inputs.log(job), defang(text)), item)
    })
    return [...excerpts, ...(ci.summary.join() === before.summary ? [] : ci.summary.map(masked))]
  })

  return {
    /** Stages the linked issues and the logs, and gives a brief's context. `folder` is the inputs as the agent sees them. */
    forBrief: (folder: string) =>
      Effect.zipWith(stageIssues(folder), opening ? stageCi(opening, folder) : Effect.succeed([]), (a, b) => [
        ...a,
        ...b,
      ]),

    /** What CI has said since. Only a request is worth the calls: just after a push, CI has nothing to say. */
    forSteer: Effect.fnUntraced(function* ({ item, requests }: Update, folder: string) {
      if (item.pull === undefined || requests.length === 0) return []
      const ci = readCi(item.pull.head, (yield* Ref.get(given)).jobs, timeouts.steer)
      return yield* stageCi(yield* Effect.provideService(ci, Forge, forge), folder)
    }),

    /** The guidance at `tip` for a diff, less what the agent already has. */
    newGuidance: Effect.fnUntraced(function* (tip: string, diff: Diff | undefined) {
      const all = yield* checkout.guidance(tip, diff && pathsOf(diff))
      const before = yield* Ref.getAndUpdate(given, (sofar) => ({
        ...sofar,
        guidance: new Set([...sofar.guidance, ...all.map(({ text }) => text)]),
      }))
      return all.filter(({ text }) => !before.guidance.has(text))
    }),

    /** The item, with the fate of each earlier request to any stage. */
    withFates: (item: Item) => withFates(item, fatesOn(item)),
  }
})

/** Linked issues, CI's results and the repository's guidance. It lasts one session, in which it gives each text once. */
export class Background extends Context.Tag("flightsteer/Background")<
  Background,
  Effect.Effect.Success<ReturnType<typeof readBackground>>
>() {}
