import { Schema } from "effect"
import { isMap, parseDocument } from "yaml"

export const scenarioLimits = { bytes: 4 * 1024 * 1024, events: 1000, seconds: 30 * 86_400, lines: 1_000_000 }

const must = (what: string) => ({ message: () => ({ message: `must be ${what}`, override: true }) })

const oneOf = <const Words extends readonly [string, ...ReadonlyArray<string>]>(...words: Words) =>
  Schema.Literal(...words).annotations(must(`one of ${words.join(", ")}`))

const whole = (least: number, most: number) =>
  Schema.Int.pipe(Schema.between(least, most)).annotations(must(`a whole number from ${least} to ${most}`))

const text = (least: number, most: number) =>
  Schema.String.pipe(Schema.length({ min: least, max: most })).annotations(
    must(`text of ${least} to ${most} characters`),
  )

const Seconds = Schema.Number.pipe(Schema.between(0, scenarioLimits.seconds)).annotations(
  must(`a number of seconds from 0 to ${scenarioLimits.seconds}`),
)
const Switch = Schema.optional(Schema.Boolean.annotations(must("true or false")))
const Lines = Schema.optional(whole(0, scenarioLimits.lines))
const Body = text(1, 65_536)
const Ordinal = whole(1, scenarioLimits.events)
const Title = text(1, 256)
const ItemText = { title: Schema.optional(Title), body: Schema.optional(text(0, 65_536)) }
const Long = text(0, scenarioLimits.bytes)
/** `null` deletes a file. */
const Files = Schema.optional(
  Schema.Record({
    key: Schema.String,
    value: Schema.NullOr(Long).annotations(must("text, or null to delete the file")),
  }),
)

const event = <const Name extends string, Fields extends Schema.Struct.Fields>(name: Name, fields: Fields) =>
  Schema.Struct({ do: Schema.Literal(name), at: Seconds, by: text(1, 100), ...fields })

const events = [
  event("open", {
    fork: Switch,
    draft: Switch,
    lines: Lines,
    files: Files,
    ...ItemText,
    closes: Schema.optional(Schema.Struct(ItemText)),
  }),
  event("push", { lines: Lines, files: Files, force: Switch, sameDiff: Switch }),
  event("comment", { body: Body }),
  event("edit-comment", { comment: Ordinal, body: Body }),
  event("delete-comment", { comment: Ordinal, body: Schema.optional(Schema.Unknown) }),
  event("edit-item", ItemText),
  event("label", { name: text(1, 50) }),
  event("close", {}),
  event("reopen", {}),
  event("merge", {}),
  event("reply", { thread: Ordinal, body: Body }),
  event("resolve", { thread: Ordinal, body: Schema.optional(Schema.Unknown) }),
  Schema.Struct({
    do: Schema.Literal("ci"),
    at: Seconds,
    by: Schema.optional(text(1, 100)),
    name: text(1, 100),
    conclusion: oneOf("success", "failure", "cancelled", "timed_out", "skipped", "neutral"),
    log: Schema.optional(Long),
  }),
] as const

export const eventNames = events.map(({ fields }) => fields.do.literals[0])

export const Scenario = Schema.Struct({
  about: Schema.optional(Schema.Unknown),
  item: Schema.optionalWith(oneOf("pull", "issue"), { default: () => "pull" }),
  users: Schema.Record({ key: Schema.String, value: oneOf("none", "read", "triage", "write", "maintain", "admin") }),
  queue: Schema.optionalWith(oneOf("single", "max"), { default: () => "single" }),
  /** As in a harness, whose schema checks it. */
  steer: Schema.optional(Schema.Unknown),
  /** The text of files in `.flightsteer/`, by their names. */
  settings: Schema.optional(Schema.Record({ key: Schema.String, value: Long })),
  app: Switch,
  /** The workflow is that of `init --pull-request-target`. */
  pullRequestTarget: Switch,
  agent: Schema.optional(
    Schema.Struct({
      coldSeconds: Schema.optional(Seconds),
      updateSeconds: Schema.optional(Seconds),
      failingJobs: Schema.optional(Schema.Array(Ordinal)),
      results: Schema.optional(
        Schema.Array(Schema.NullOr(Schema.Record({ key: Schema.String, value: Schema.Unknown }))),
      ),
    }),
  ),
  events: Schema.Array(Schema.Union(...events)),
  expect: Schema.optional(Schema.Unknown),
})

export type Scenario = typeof Scenario.Type

export type ScenarioEvent = Scenario["events"][number]

/** The events as they happen, each with its place in the file. Those of one second keep their order. */
export const inOrder = (scenario: Scenario) =>
  scenario.events.map((event, index) => ({ event, index })).sort((a, b) => a.event.at - b.event.at)

/** The `comment` event that an edit or a deletion names. */
export const commentEvent = (scenario: Scenario, ordinal: number): ScenarioEvent | undefined =>
  scenario.events.filter((event) => event.do === "comment")[ordinal - 1]

/** The files in `.flightsteer/` that a scenario stands for. Its `steer` replaces that of its `config.yaml`. */
export const settingsOf = ({ steer, settings = {} }: Scenario): Readonly<Record<string, string>> => {
  if (steer === undefined) return settings
  const name = Object.keys(settings).find((name) => /^config\.ya?ml$/i.test(name)) ?? "config.yaml"
  const config = parseDocument(settings[name] ?? "")
  // A file that is no mapping is left for its reader to refuse.
  if (config.errors.length > 0 || (config.contents !== null && !isMap(config.contents))) return settings
  config.set("steer", steer)
  return { ...settings, [name]: config.toString() }
}
