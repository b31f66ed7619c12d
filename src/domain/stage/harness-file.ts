import { Schema } from "effect"
import { slackMinutes, stageJobMinutes } from "./job-time.ts"
import { publicationKindNames } from "./publication-kinds.ts"

/** Gives a value one plain complaint, whichever of its checks fails. */
const expecting = <S extends Schema.Annotable.All>(schema: S, what: string) =>
  Schema.annotations(schema, { message: () => ({ message: `must be ${what}`, override: true }) })

const about = <S extends Schema.Annotable.All>(description: string, schema: S) =>
  Schema.annotations(schema, { description })

const block = <Fields extends Schema.Struct.Fields>(fields: Fields) =>
  Schema.partialWith(Schema.Struct(fields), { exact: true }).annotations({
    message: () => "must be a block of keys",
    parseOptions: { onExcessProperty: "error" },
  })

const listOf = <A, I>(item: Schema.Schema<A, I>) =>
  Schema.Array(item).annotations({ message: () => "must be a list, such as [a, b]" })

const oneOf = <const Word extends string>(...words: ReadonlyArray<Word>) =>
  expecting(Schema.Literal(...words), `one of ${words.join(", ")}`)

const matching = (pattern: RegExp, what: string) => expecting(Schema.String.pipe(Schema.pattern(pattern)), what)

const whole = (least: number, most: number, why = "") =>
  expecting(
    Schema.Number.pipe(Schema.int(), Schema.between(least, most)),
    `an unquoted whole number from ${least} to ${most}${why}`,
  )

const Text = matching(/\S/, "text; put a number or true in quotes")
const excluding = (pattern: RegExp, what: string) =>
  Text.pipe(Schema.filter((text) => !pattern.test(text) || `must be ${what}`, { jsonSchema: {} }))

const HeaderValue = excluding(/[^ -~]/, "one line of ASCII, as a header can carry no other")
/** Each of these forms is valid in `.gitignore`, and would match no file. */
const PathPattern = excluding(
  /^!?\.\/|\\\w|\{.*,.*\}|\u00a0/,
  "a pattern as in .gitignore: with forward slashes, no leading ./ and no {a,b}",
)
const Command = excluding(/\u00a0/, "a command")
const Switch = expecting(Schema.Boolean, "true or false, unquoted")
const Amount = expecting(Schema.Number.pipe(Schema.finite(), Schema.positive()), "a plain number above 0")
const downward = /^(?![/~]|.*(?:^|\/)\.\.(?:\/|$))[^\\]+$/
const OwnFile = matching(downward, "a path inside .flightsteer/, from that folder and with forward slashes")
const Variables = Schema.Record({
  key: Schema.String.pipe(Schema.pattern(/^[A-Za-z_]\w*$/)),
  value: expecting(Schema.String, "text; put a number or true in quotes"),
}).annotations({ message: () => "must be a block of NAME: value" })

export const efforts = ["low", "medium", "high", "xhigh", "max"] as const
export const Effort = oneOf(...efforts)

export const stageName = /^[a-z][a-z0-9_-]{0,39}$/

const HostFile = Schema.Struct({
  src: Schema.propertySignature(about("On the host: absolute, or from .flightsteer/. May hold ${VAR}.", Text)),
  dest: about("From the sandbox's home.", matching(downward, "a path inside the sandbox's home, such as .config/x")),
  expand: Schema.optionalWith(about("Expand ${VAR} in the file's text.", Switch), { exact: true }),
  optional: Schema.optionalWith(about("Leave it out if it is missing.", Switch), { exact: true }),
}).annotations({ message: () => "must be a block with src and dest" })

const BaseUrl = expecting(
  Schema.String.pipe(
    Schema.pattern(/^https?:\/\/[^\s/@$]+(\/[^\s$]*)?$/),
    Schema.filter((url) => URL.canParse(url), { jsonSchema: {} }),
  ),
  "a URL that starts https:// or http://, with no login and no variable in it",
)
const Headers = Schema.Record({
  key: Schema.String.pipe(Schema.pattern(/^[A-Za-z][\w-]*$/)),
  value: HeaderValue,
}).annotations({ message: () => "must be a block of Name: value" })

const Arguments = listOf(expecting(Schema.String, "text; put a number or true in quotes"))

const McpServer = block({
  command: about("A program that serves on its stdin and stdout. It runs on the host.", Text),
  args: about("Its arguments. They may hold ${VAR}.", Arguments),
  env: about("Its variables. Values may hold ${VAR}.", Variables),
  url: about("A remote server, which speaks streamable HTTP.", BaseUrl),
  headers: about("Headers for it. Values may hold ${VAR}.", Headers),
  strangers: about("Give it also to a run on a fork's pull request or a stranger's item.", Switch),
}).pipe(
  Schema.filter(
    ({ command, args, env, url, headers }) =>
      (url === undefined ? command !== undefined && !headers : (command ?? args ?? env) === undefined) ||
      "must have either a command, with its args and env, or a url, with its headers",
    { jsonSchema: {} },
  ),
)
const McpServers = Schema.Record({
  key: Schema.String.pipe(Schema.pattern(/^[A-Za-z][\w-]{0,31}$/)),
  value: McpServer,
}).annotations({ message: () => "must be a block of NAME: {command: …} or NAME: {url: …}" })

const Rate = expecting(Schema.Number.pipe(Schema.finite(), Schema.nonNegative()), "a plain number, 0 or more")
const Prices = Schema.Record({
  key: Schema.String,
  value: Schema.Struct({
    input: Rate,
    output: Rate,
    cache_read: Schema.optionalWith(Rate, { exact: true }),
    cache_write: Schema.optionalWith(Rate, { exact: true }),
  }).annotations({ message: () => "must be a block with input and output" }),
}).annotations({ message: () => "must be a block of MODEL: {input: 3, output: 15}" })

/** What `config.yaml` may set for every stage, and a harness for its own. */
const common = {
  runtime: about("The agent's CLI: claude, codex, pi, opencode, or acp for any other.", Text),
  mode: about("How the CLI is driven. Codex has app-server and exec.", Text),
  model: about("The model, as the CLI names it.", Text),
  effort: about("How hard the model thinks.", Effort),
  version: about("Another version of the CLI than the pinned one.", Text),
  binary: about("A CLI that is already installed.", Text),
  args: about("The arguments that start an acp agent on the Agent Client Protocol.", Arguments),
  mcp_servers: about("MCP servers whose tools the agent gets, by name.", McpServers),
  skills: about("Folders that each hold a SKILL.md.", listOf(OwnFile)),
  provider: about("A cloud provider in place of an API key.", oneOf("vertex", "bedrock")),
  base_url: about("A model gateway or server in place of the provider. It gets FLIGHTSTEER_MODEL_KEY.", BaseUrl),
  api: about("The API to speak, for a runtime that has both.", oneOf("anthropic", "openai")),
  headers: about("More headers for each call to the model. Values may hold ${VAR}.", Headers),
  sandbox: about("What isolates the agent. host does not.", oneOf("bubblewrap", "container", "openshell", "host")),
  image: about("The image of a container or openshell sandbox.", Text),
  hosts: about("More hosts that the agent may reach.", listOf(Text)),
  setup: about(
    "Commands that run in the sandbox before the agent, such as npm ci.",
    expecting(Schema.Union(Command, Schema.Array(Command)), "a command, or a list of commands"),
  ),
  setup_timeout_minutes: about("The time that set-up may take.", whole(1, stageJobMinutes - slackMinutes)),
  timeout_minutes: about(
    "The whole run's time. Steering never extends it.",
    whole(1, stageJobMinutes - slackMinutes, `, to fit in the job's ${stageJobMinutes} minutes`),
  ),
  stall_minutes: about("How long the agent may stay silent.", whole(1, stageJobMinutes - slackMinutes)),
  steer: block({
    enabled: about("Deliver updates into the live session.", Switch),
    max_steers: about("The most steers in one run.", whole(0, 1000)),
    poll_interval_seconds: about("How often to look at the item. 0 means the default.", whole(0, 600)),
  }),
  replies: about("Answer replies in the threads of findings.", Switch),
  warm_start: about("Start from the last result, and read only what changed since.", Switch),
  small_push: block({
    model: about("The model for a follow-up pass over a small push.", Text),
    effort: about("The effort for that pass.", Effort),
    max_lines: about("The most added and removed lines of a small push.", whole(1, 100_000)),
  }),
  budget: block({
    run_usd: about("The most that one run may spend.", Amount),
    run_tokens: about("The same, for a model with no known price.", Amount),
    item_usd: about("The most that the stage may spend on one item.", Amount),
    item_tokens: about("The same, for a model with no known price.", Amount),
  }),
  prices: about("USD for a million tokens, by model, in place of the built-in table.", Prices),
  omit: about("More files to leave out of the diff, as in .gitignore. A leading ! takes one back.", listOf(Text)),
  link_hosts: about(
    "Hosts that a result may link to. Any other link out of this repository is shown as code.",
    listOf(
      matching(
        /^(?:\*\.)?[a-zA-Z0-9-]+(?:\.[a-zA-Z0-9-]+)*(?::\d+)?$/,
        'a host such as docs.example.com or "*.example.com"',
      ),
    ),
  ),
  env: block({
    runner: about("For the scripts. Values may hold ${VAR}.", Variables),
    sandbox: about("For the agent. Values may hold ${VAR}.", Variables),
  }),
}

const harness = {
  agent: about("The file that holds the prompt.", OwnFile),
  prompt: about("The prompt itself, or text to add to the one in the file.", Text),
  command: about(
    "The word that requests the stage.",
    matching(/^\/[fF][sS]-[a-zA-Z0-9][\w-]{0,39}$/, "one word that starts with /fs-, such as /fs-docs"),
  ),
  aliases: about(
    "Other words that request it, such as @claude. Run flightsteer init after a change.",
    listOf(
      matching(
        /^[@/][a-zA-Z0-9][\w-]{0,39}(?: [\w-]{1,40}){0,2}$/,
        'up to three words of which the first starts with @ or /, such as "@claude"',
      ),
    ),
  ),
  items: about("What the stage works on.", listOf(oneOf("pull", "issue"))),
  role: about("The least role that may start, steer or stop it.", oneOf("triage", "write", "maintain", "admin")),
  events: about(
    "Events that start it unasked. pull_request.edited means a change of base.",
    listOf(
      oneOf(
        "pull_request.opened",
        "pull_request.reopened",
        "pull_request.synchronize",
        "pull_request.ready_for_review",
        "pull_request.edited",
        "issues.opened",
        "issues.edited",
      ),
    ),
  ),
  labels: about("Labels that start it when they are added.", listOf(Text)),
  paths: about("It starts unasked only if a pull request changes such a file. As in .gitignore.", listOf(PathPattern)),
  publish: about("How the result is published.", oneOf(...publicationKindNames)),
  commit_status: about("Set the commit status flightsteer/<stage>, unless the stage commits.", Switch),
  slug: about("The value of FULLSEND_SLUG.", Text),
  ...common,
  review: block({
    fail_on: about(
      "An open finding this grave, or graver, fails the status.",
      oneOf("critical", "high", "medium", "low", "info", "never"),
    ),
    approve: about("Let a review approve.", Switch),
    block: about("Let a review request changes.", Switch),
    max_inline_comments: about("Further findings go in the review's body.", whole(0, 100)),
  }),
  allow_protected_paths: about("Let a commit change .github/ and .flightsteer/.", Switch),
  pre_script: about("Runs on the host before the agent, and may skip the run.", OwnFile),
  post_script: about("Runs on the host after a valid result.", OwnFile),
  validation_loop: block({
    schema: about("The file that holds the result's JSON Schema.", OwnFile),
    script: about("Runs on the host on each result, and refuses it by failing.", OwnFile),
    max_iterations: about("How many tries the agent gets at a valid result.", whole(1, 10)),
  }),
  host_files: about("Files to copy into the sandbox.", listOf(HostFile)),
}

export const HarnessFile = block(harness)
export type HarnessFile = typeof HarnessFile.Type

const config = {
  kill_switch: about("Start no stage at all.", Switch),
  stages: about("The stages that are switched on. All, if absent.", listOf(Text)),
  bots: about("Bots whose pull requests, pushes, issues and labels start stages.", listOf(Text)),
  skip_label: about("An item with this label gets no automatic runs.", Text),
  watch_label: about("A pull request with this label is reviewed at each push, whoever its author is.", Text),
  strangers_per_day: about("How many items a day, opened by people with no role, get one run unasked.", whole(0, 50)),
  ...common,
}

export const ConfigFile = block(config)
export type ConfigFile = typeof ConfigFile.Type

/** The kind of file that has this key at its top. */
export const homeOf = (key: string): string | undefined => {
  if (Object.hasOwn(harness, key)) return "a stage's file, such as review.yaml"
  return Object.hasOwn(config, key) ? "config.yaml" : undefined
}

/** Keys that fullsend has and we lack, with what to do instead. */
export const fullsendOnly: ReadonlyMap<string, string> = new Map([
  ["base", "Put what stages share in config.yaml."],
  ["forge", "Move its keys to the top level."],
  ["overlays", "Move its keys to the top level."],
  ["policy", "Use sandbox and hosts."],
  ["providers", "Use provider, or a model key."],
  ["readonly_repo", "Remove it: only a stage with publish: commit can write."],
  ["plugins", "Use skills and mcp_servers."],
  ["agent_input", "Use host_files."],
  ["trigger", "Use events, labels and command."],
  ["runner_env", "Use env.runner."],
  ["roles", "List stages under stages, in config.yaml."],
  ["agents", "List stages under stages, in config.yaml."],
  ["validation_loop.preflight_check", "Do that check in pre_script."],
  ["validation_loop.feedback_mode", "Remove it: the reason always goes back to the agent."],
])
