/** The rows of docs/live-checks.md, which a test keeps the same as these. */
import { type Judge, unobserved } from "./live-outcome.ts"
import * as results from "./live-results.ts"
import * as runs from "./live-runs.ts"

export interface LiveCheck {
  readonly name: string
  readonly assumption: string
  /** What follows if it is wrong, or what to do then. */
  readonly remedy: string
  readonly judge: Judge
}

const check = (name: string, judge: Judge, assumption: string, remedy: string): LiveCheck => ({
  name,
  assumption,
  remedy,
  judge,
})

/** For a row that one pull request cannot show. */
const needs =
  (what: string): Judge =>
  () =>
    unobserved(`It needs ${what}.`)

export const liveChecks: ReadonlyArray<LiveCheck> = [
  check(
    "start",
    runs.start,
    "A new pull request starts a run, whose Route chooses the review.",
    "Read the run's page, or enable Actions.",
  ),
  check(
    "target",
    runs.target,
    "GitHub allows `pull_request_target`, if you chose it.",
    "Allow it in the Actions policy.",
  ),
  check(
    "environment",
    runs.environment,
    "A stage job starts, even with an empty `environment`.",
    "Delete that line, or mend `FLIGHTSTEER_ENVIRONMENT`.",
  ),
  check(
    "graphql",
    results.graphql,
    "The job token may use our GraphQL queries.",
    "Restore the workflow's `permissions`.",
  ),
  check(
    "sandbox",
    results.sandbox,
    "bubblewrap starts on the runner.",
    "Follow the job's log, or set `sandbox: container`.",
  ),
  check(
    "result",
    results.result,
    "A job reaches the model, and publishes its result.",
    "Read the job's log, and check the model's key.",
  ),
  check(
    "run-name",
    runs.runName,
    "A run has its `run-name` once Route has ended.",
    "Steers come late or never. Restore `run-name`.",
  ),
  check(
    "listing",
    runs.listing,
    "The unfiltered listing of runs is current.",
    "Steers come late. Use `queue: max`, which evicts no command.",
  ),
  check(
    "waiting",
    runs.waiting,
    "A waiting or evicted job is listed under its evaluated name.",
    "Nothing is steered. Use `queue: max`, which evicts no command.",
  ),
  check(
    "eviction",
    runs.eviction,
    "An evicted job is `cancelled`, with no runner's name.",
    "Its request may fail. Use `queue: max`.",
  ),
  check("queue", runs.queue, "Under `queue: max`, several jobs wait.", "Run `flightsteer init --queue single`."),
  check(
    "steering",
    results.steering,
    "A push and a command reach the running agent.",
    "Mend the rows above, and give Route its own runner.",
  ),
  check(
    "dispatch",
    runs.dispatch,
    "A dispatched run reviews its pull request.",
    "No review follows a stage's push. Run `flightsteer init --force`.",
  ),
  check("ci", runs.ci, "Runs are listed by `head_sha`, and logs can be read.", "Paste CI's error into your command."),
  check(
    "pending-review",
    results.pendingReview,
    "A pending review's lines are checked.",
    "Findings may move into the review's body.",
  ),
  check(
    "replies",
    results.replies,
    "A reply to a finding is answered in its thread.",
    "Ask with a command in the conversation.",
  ),
  check(
    "two-replies",
    results.twoReplies,
    "A review of only replies can be submitted.",
    "The answers go into a review's body.",
  ),
  check(
    "etag",
    results.etag,
    "The issue record answers 304 until it changes, as on a push.",
    "Pushes are noticed late. Without 304s, raise `poll_interval_seconds`.",
  ),
  check(
    "force-push",
    results.forcePush,
    "A commit can be fetched after a force-push removed it.",
    "Such a pass starts cold, and costs more.",
  ),
  check("resolve", results.resolve, "The job token can resolve a thread.", "Give the job `resolve` `contents: write`."),
  check(
    "stale-review",
    results.staleReview,
    "A review of a removed commit gets 422, or is taken.",
    "The job fails. Ask again.",
  ),
  check("fork", needs("a fork"), "A fork's commit can be fetched by its sha.", "Push it to a branch here."),
  check(
    "dependabot",
    needs("Dependabot in `bots`"),
    "Dependabot's run has our permissions, and its own secrets.",
    "Post `/fs-review`.",
  ),
  check(
    "merge-queue",
    needs("a merge queue"),
    "The queue's branch ends in `pr-<number>-<sha>`.",
    "Do not require the status there.",
  ),
  check(
    "edits",
    needs("an issue, edited after `/fs-code`"),
    "An edit's `diff` is the whole body.",
    "Ask again after the edit.",
  ),
  check(
    "own-push",
    needs("`/fs-fix`"),
    "The job token's dispatch starts a run, with no approval.",
    "Post `/fs-review` after the push.",
  ),
  check(
    "signing",
    needs("`/fs-fix`, where signatures are required"),
    "The API signs a bot's commit that names no author.",
    "Apply the patch in the run's artifact.",
  ),
  check(
    "busy",
    needs("a busy repository"),
    "The job token can post over GraphQL, and an App can edit its comments.",
    "Ask again later.",
  ),
  check(
    "content",
    needs("500 posts in an hour"),
    "Only posts and mutations count towards GitHub's limit on content.",
    "Jobs wait. Publish as an App.",
  ),
]
