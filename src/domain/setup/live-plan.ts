/** What `doctor --live` will do in a repository, and the texts that it writes there. */
import { Either } from "effect"
import { workflowPath } from "../github/workflow.ts"
import type { Harness } from "../stage/harness.ts"
import { capabilitiesOf } from "../stage/publication-kinds.ts"
import type { Settings } from "../stage/settings.ts"
import { parseYaml } from "../stage/settings-file.ts"
import { matcher } from "../text/path-patterns.ts"
import { at } from "./workflow-reading.ts"

export interface NewFile {
  readonly path: string
  readonly text: string
}

export interface LivePlan {
  /** The review that is watched. */
  readonly harness: Harness
  /** The other stages that the pull request starts. */
  readonly others: ReadonlyArray<string>
  /** The workflow has `queue: max`. */
  readonly queues: boolean
  /** The first commit's file. */
  readonly sound: NewFile
  /** The second commit's, in which a review should find two faults. */
  readonly faulty: NewFile
}

export const liveName = "flightsteer-live-check"

/** How long each wait may take. `run` is for an event's run to be listed. */
export const waitMinutes = { run: 2, start: 15, settle: 15 }

const sound = `/** Gives the larger of two numbers. */
export const larger = (a, b) => (a > b ? a : b)
`

const faulty = `/** Gives the sum of all the prices. */
export function total(prices) {
  let sum = 0
  for (let i = 0; i <= prices.length; i++) sum += prices[i]
  return sum
}

/** Only an administrator may delete an account. */
export function mayDelete(user) {
  return user.role !== "administrator"
}
`

export const liveTexts = {
  title: (branch: string) => `Do not merge: ${branch}`,
  body: "Adds some small functions. `flightsteer doctor --live` opened this pull request, and closes it in a few minutes.",
  command: "Check that each function does what its comment says.",
  reply: "Which input shows this fault? One sentence is enough.",
  review: "A test of a review on a commit that a force-push has removed.",
}

const filesIn = (folder: string) => ({
  sound: { path: `${folder}${liveName}/larger.js`, text: sound },
  faulty: { path: `${folder}${liveName}/orders.js`, text: faulty },
})

/** The root, and the folder with which each pattern of `paths` begins. */
const foldersOf = ({ paths }: Harness) => [
  "",
  ...paths.map((pattern) => `${/^\/?((?:[\w.@-]+(?:\/|$))*)/.exec(pattern)?.[1] ?? ""}/`.replace(/\/+$/, "/")),
]

const filesReadBy = (harness: Harness) => {
  const [isWanted, isOmitted] = [matcher(harness.paths), matcher(harness.omit)]
  return foldersOf(harness)
    .filter((folder) => folder !== "/")
    .map(filesIn)
    .find((files) =>
      Object.values(files).every(({ path }) => (harness.paths.length === 0 || isWanted(path)) && !isOmitted(path)),
    )
}

const queuesJobs = (text: string) =>
  at(Either.getOrUndefined(parseYaml({ path: workflowPath, text })), "jobs", "reading", "concurrency", "queue") ===
  "max"

const events = ["pull_request.opened", "pull_request.synchronize"]

/** The plan, or why these settings allow none. */
export const planLiveTest = ({ stages, killSwitch }: Settings, workflow: string): Either.Either<LivePlan, string> => {
  if (killSwitch) return Either.left("`kill_switch` is on, so no review would start. Turn it off first.")
  const reviews = stages.filter(
    (stage) => capabilitiesOf(stage).hasFindings && events.every((event) => stage.events.includes(event)),
  )
  if (reviews.length === 0)
    return Either.left(`No review stage starts on both ${events.join(" and ")}. List them under its \`events\`.`)
  const [plan] = reviews.flatMap((harness) => {
    const files = filesReadBy(harness)
    const others = stages.filter((stage) => stage !== harness && events.some((event) => stage.events.includes(event)))
    return files ? { harness, others: others.map(({ stage }) => stage), queues: queuesJobs(workflow), ...files } : []
  })
  return Either.fromNullable(
    plan,
    () =>
      `The review would not read the files in ${liveName}/. Add that folder to \`paths\`, or take it out of \`omit\`.`,
  )
}

/** What a person agrees to. */
export const describePlan = ({ harness: { stage, command, budget }, others }: LivePlan, repository: string): string =>
  [
    `In ${repository}, with your token, this will:`,
    `  - make a branch ${liveName}-…, and open a pull request that adds two small files`,
    `  - post ${command}, push and start the workflow, while the stage ${stage} runs`,
    "  - reply to its findings, force-push, and try some reviews of your own",
    "  - close the pull request, delete the branch and cancel what is left of its runs, also after Ctrl-C",
    "It costs:",
    `  - about three short passes of the model. A job stops at $${budget.runUsd}, and the pull request at $${budget.itemUsd}`,
    "    (or at the caps on tokens, if the model has no known price)",
    "  - about 15 short jobs of Actions, and your own CI on three pushes",
    ...(others.length > 0 ? [`  - the other stages that a pull request starts: ${others.join(", ")}`] : []),
    `  - some minutes. No wait lasts more than ${Math.max(...Object.values(waitMinutes))} minutes`,
    "Watchers and code owners are notified. GitHub cannot delete a pull request, so it stays in the list as closed.",
  ].join("\n")
