import { slackMinutes, stageJobMinutes } from "../stage/job-time.ts"
import { generalKeyVariable } from "../stage/model-server.ts"
import { routeJobName, stageJobName } from "./run.ts"

export const workflowPath = ".github/workflows/flightsteer.yml"
export const actionFolder = ".github/flightsteer"
export const settingsFolder = ".flightsteer"

export const targetPolicy =
  "A public repository blocks pull_request_target by default. Allow every event of this workflow in its Actions policy."

export interface WorkflowOptions {
  /** A released action, as `OWNER/REPO@SHA`. Without it, the copy in the repository. */
  readonly action?: string | undefined
  /** The labels of the stage jobs' runner, with commas between them. */
  readonly runsOn?: string | undefined
  /** Route gets its own, so that it never waits behind the stage that it is to steer. */
  readonly routeRunsOn?: string | undefined
  readonly provider?: "vertex" | "bedrock" | undefined
  /** Listens to `pull_request_target` in place of `pull_request`, so that a fork's run has the secrets. */
  readonly pullRequestTarget?: boolean | undefined
  /** Without it, GitHub's own default, `single`. `init` chooses `max` where GitHub has it. */
  readonly queue?: "single" | "max" | undefined
  /** Other words than `/fs` with which a command may open, such as `@claude`. */
  readonly aliases?: ReadonlyArray<string> | undefined
  /** Rules steering out. It exists so that the benchmark can measure the alternative. */
  readonly cancelInProgress?: boolean | undefined
}

const expression = (source: string) => `\${{ ${source} }}`
const itemNumber = expression("github.event.issue.number || github.event.pull_request.number || inputs.item")
const matrixStage = expression("matrix.stage")

const titled = (hasPost: string, id: string) =>
  `${expression("github.repository")}#${itemNumber}${expression(`${hasPost} && format(' comment:{0}', ${id}) || ''`)}`

export const runName = titled(
  "(github.event.comment || github.event.review)",
  "github.event.comment.id || github.event.review.id",
)

/** As 0.1.0 wrote it. It names no review and no inline comment, so a running job could not verify a request in one. */
export const runNameForConversation = titled("github.event_name == 'issue_comment'", "github.event.comment.id")

/** The action's input by which a workflow says that its `run-name` names those too. */
export const inlineInput = "inline_requests"

export const isConversationOnly = (input: string | undefined): boolean => input !== "true"

/** An environment that admits only the default branch would refuse the jobs of review events. */
const inlineRequests = ({ pullRequestTarget }: WorkflowOptions) =>
  `${inlineInput}: ${pullRequestTarget ? expression("!vars.FLIGHTSTEER_ENVIRONMENT") : true}`

const commandTests = ({ aliases = [] }: WorkflowOptions) =>
  [...new Set(["/fs", ...aliases.filter((alias) => !alias.startsWith("/fs")).map((alias) => alias.split(" ")[0])])]
    .map((word) => `\n      || contains(github.event.comment.body || github.event.review.body, '${word}')`)
    .join("")

export const concurrencyGroup = `flightsteer-${matrixStage}-${itemNumber}`

const modelKeys = ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "OPENAI_API_KEY", generalKeyVariable]
const appKeys = ["FLIGHTSTEER_APP_ID", "FLIGHTSTEER_APP_PRIVATE_KEY"]

/** The repository variables that a cloud provider needs. None is a secret: the job signs in with its OIDC token. */
export const providerVariables = {
  vertex: ["GCP_WORKLOAD_IDENTITY_PROVIDER", "ANTHROPIC_VERTEX_PROJECT_ID", "GCP_SERVICE_ACCOUNT", "CLOUD_ML_REGION"],
  bedrock: ["AWS_ROLE_ARN", "AWS_REGION"],
} as const

const passed = (from: "secrets" | "vars", names: ReadonlyArray<string>) =>
  names.map((name) => `\n          ${name}: ${expression(`${from}.${name}`)}`).join("")

const runner = (commaSeparated = "ubuntu-latest") => {
  const labels = commaSeparated.split(",").flatMap((label) => label.trim() || [])
  const quoted = labels.map((label) => (/^[a-z]\w*-[\w.-]*$/i.test(label) ? label : JSON.stringify(label))).join(", ")
  return labels.length > 1 ? `[${quoted}]` : quoted
}

const action = (options: WorkflowOptions) => options.action ?? `./${actionFolder}`

const checkout = ({
  action,
}: WorkflowOptions) => `- name: ${action ? "Check out the settings" : "Take Flightsteer from the default branch"}
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${expression("github.event.repository.default_branch")}
          persist-credentials: false
          sparse-checkout: |${action ? "" : `\n            ${actionFolder}`}
            ${settingsFolder}`

const copiedAction = `hashFiles('${actionFolder}/action.yml')`

const notInstalled = `
      - name: Say that Flightsteer is not installed yet
        if: ${copiedAction} == ''
        run: echo "::notice::Flightsteer starts once ${actionFolder} is on the default branch."`

const routeJob = (options: WorkflowOptions) => `  route:
    name: ${routeJobName}
    # Skips a comment that is no command or reply, and an edit that keeps a pull request's base.
    if: >-
      !(github.event.comment || github.event.review)
      && (github.event.action != 'edited' || github.event.issue || github.event.changes.base)
      || github.event.sender.type != 'Bot' && (github.event.comment.in_reply_to_id${commandTests(options)})
    runs-on: ${runner(options.routeRunsOn)}
    timeout-minutes: ${slackMinutes} # it may wait out a rate limit
    permissions:
      contents: read
      issues: write # to react and reply
      pull-requests: write # to react and reply
      statuses: write # to mark a head that no stage will read
    outputs:
      reading: ${expression("steps.route.outputs.reading")}
      writing: ${expression("steps.route.outputs.writing")}
    steps:
      ${checkout(options)}
      - name: Authorize the event and choose stages
        id: route${options.action ? "" : `\n        if: ${copiedAction} != ''`}
        uses: ${action(options)}
        with:
          command: route
          ${inlineRequests(options)}
          token: ${expression("github.token")}${options.action ? "" : notInstalled}`

const stageJob = (id: "reading" | "writing", options: WorkflowOptions) => `  ${id}:
    name: ${stageJobName(matrixStage)}
    needs: route
    if: needs.route.outputs.${id} && needs.route.outputs.${id} != '[]'
    strategy:
      fail-fast: false
      matrix:
        stage: ${expression(`fromJSON(needs.route.outputs.${id} || '[]')`)}
    concurrency:
      group: ${concurrencyGroup}
      cancel-in-progress: ${options.cancelInProgress === true}${options.queue === "max" ? "\n      queue: max # or else a newer job cancels the one that waits" : ""}
    # Optional. It hides secrets only if it admits the default branch alone, which needs init --pull-request-target.
    environment: ${expression("vars.FLIGHTSTEER_ENVIRONMENT")}
    runs-on: ${runner(options.runsOn)}
    timeout-minutes: ${stageJobMinutes} # the stage's own timeout comes first
    permissions:
      actions: ${id === "writing" ? "write # to start the review of what it pushed," : "read #"} to see later runs, and CI's logs
      contents: ${id === "writing" ? "write # to push" : "read"}
      issues: write # to comment and label
      pull-requests: write # to review
      statuses: write # to mark the head that was read${options.provider ? "\n      id-token: write # to sign in to the model provider" : ""}
${id === "reading" ? `    outputs:\n      resolve: ${expression("steps.stage.outputs.resolve")}\n` : ""}    steps:
      ${checkout(options)}
      - name: Run the stage
        id: stage
        uses: ${action(options)}
        with:
          command: run
          stage: ${matrixStage}
          ${inlineRequests(options)}
          token: ${expression("github.token")}
        env:
          # ${options.provider ? "For the model provider." : "One key is enough: the one that your runtime uses, or the last with base_url."}${options.provider ? passed("vars", providerVariables[options.provider]) : ""}${passed("secrets", modelKeys)}
          # Signs receipts, if no model key has 32 characters.${passed("secrets", ["FLIGHTSTEER_SIGNING_KEY"])}
          # Optional: publish results as a GitHub App.${passed("secrets", appKeys)}
      - name: Keep the transcript and the result
        if: always() && steps.stage.outputs.artifact
        continue-on-error: true # Enterprise Server refuses this action
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: flightsteer-${matrixStage}-${expression("github.run_attempt")}
          path: ${expression("steps.stage.outputs.artifact")}
          retention-days: 14`

/** The second stage job repeats the first, which has the comments. Those on its permissions differ. */
const withoutComments = (job: string) => job.replace(/^ *#.*\n|(?<!: (?:read|write)|@\w+) # .*/gm, "")

const resolveJob = (options: WorkflowOptions) => `  resolve:
    name: Resolve threads
    needs: reading
    if: ${expression("!cancelled() && needs.reading.outputs.resolve")}
    runs-on: ${runner(options.routeRunsOn)}
    timeout-minutes: ${slackMinutes}
    permissions:
      contents: write # GitHub asks for this to resolve a thread
      issues: read # to read the conversation
      pull-requests: write # to resolve a thread
    steps:
      ${checkout(options)}
      - name: Resolve the threads of closed findings
        uses: ${action(options)}
        with:
          command: resolve
          token: ${expression("github.token")}`

/** The workflow that `init` writes, and that the simulator runs. */
export const renderWorkflow = (options: WorkflowOptions = {}): string => `\
# This file is yours to edit. Steering rests on run-name, the jobs' names and the concurrency groups:
# run \`flightsteer doctor\` after a change.
name: Flightsteer

# A running stage finds later runs for its item by this title. Keep the quotes.
run-name: "${runName}"

on:
  ${options.pullRequestTarget ? "pull_request_target" : "pull_request"}:
    types: [opened, reopened, synchronize, ready_for_review, edited, labeled, unlabeled]
  merge_group: # so that a merge queue can require a stage's status
  issues:
    types: [opened, edited, labeled]
  issue_comment:
    types: [created]
  # For replies to findings, and for commands in a review.
  pull_request_review:
    types: [submitted]
  pull_request_review_comment:
    types: [created]
  # A stage that has pushed starts the review in this way.
  workflow_dispatch:
    inputs:
      item:
        description: The number of the pull request to review.
        required: true
      opened:
        description: It has just been opened.
        type: boolean

permissions: {}

jobs:
${routeJob(options)}

  # Stages that publish a review or a comment. They cannot push.
${stageJob("reading", options)}

  # Runs only once a finding is fixed, withdrawn or dismissed. It has no agent and no secret.
${resolveJob(options)}

  # Stages that commit.
${withoutComments(stageJob("writing", options))}
`
