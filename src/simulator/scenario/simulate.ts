import { Effect, Schema } from "effect"
import { renderWorkflow } from "../../domain/github/workflow.ts"
import { aliasesOf } from "../../domain/stage/harness.ts"
import { paragraphs } from "../../domain/text/words.ts"
import { settingsFromText } from "../../layers/local/settings.ts"
import { virtualTime } from "../../testing/virtual-clock.ts"
import { type CommentState, type ItemState, isPull, type PullItem } from "../github/item-state.ts"
import type { Person } from "../github/people.ts"
import { outcomeOf, stageJobs } from "./outcome.ts"
import { commentEvent, inOrder, type Scenario, type ScenarioEvent, settingsOf } from "./scenario.ts"
import { timelineLine } from "./timeline.ts"
import { makeWorld, type World, type WorldOptions } from "./world.ts"

const agentOf =
  ({
    agent: { coldSeconds = 600, updateSeconds = 60, failingJobs = [], results = [] } = {},
  }: Scenario): WorldOptions["agent"] =>
  ({ kind }, session) => ({
    seconds: kind === "cold" ? coldSeconds : updateSeconds,
    fault: failingJobs.includes(session.number) ? "fails" : undefined,
    adds: results[session.number - 1] ?? undefined,
  })

/** An event that cannot happen, which shows only once the scenario is played. */
export class ScenarioError extends Schema.TaggedError<ScenarioError>()("ScenarioError", { message: Schema.String }) {}

const open = (scenario: Scenario, person: Person, event: Extract<ScenarioEvent, { do: "open" }>): ItemState => {
  if (scenario.item === "issue") return person.openIssue(event)
  const closes = event.closes && `Closes #${person.oldIssue(event.closes).number}`
  return person.openPull({ ...event, body: paragraphs(event.body, closes) || undefined })
}

/** Gives what keeps the event from happening, if anything. */
const actOnPull = (event: ScenarioEvent, person: Person, item: PullItem): string | undefined => {
  if (event.do === "push") person.push(item, event)
  if (event.do === "ci") person.ci(item, event)
  if (event.do === "merge" && !person.merge(item)) return "merges a pull request that is closed, a draft or in conflict"
  if (!("thread" in event)) return undefined
  const thread = item.threads[event.thread - 1]
  if (thread === undefined) return `names thread ${event.thread}, but there are ${item.threads.length} at that time`
  if (event.do === "reply") person.reply(item, thread, event.body)
  else person.resolve(item, thread)
  return undefined
}

/** Has each event happen at its time, and gives the item. `parseScenario` has ruled out most that cannot happen. */
const play = Effect.fnUntraced(function* (scenario: Scenario, world: World) {
  const comments = new Map<ScenarioEvent | undefined, CommentState>()

  const act = (event: ScenarioEvent, person: Person, item: ItemState) => {
    const comment = "comment" in event ? comments.get(commentEvent(scenario, event.comment)) : undefined
    if (event.do === "comment") comments.set(event, person.comment(item, event.body))
    if (event.do === "edit-comment" && comment) person.editComment(comment, event.body)
    if (event.do === "delete-comment" && comment) person.deleteComment(comment)
    if (event.do === "edit-item") person.editItem(item, event)
    if (event.do === "label") person.label(item, event.name)
    if (event.do === "close") person.close(item)
    if (event.do === "reopen") person.reopen(item)
    return isPull(item) ? actOnPull(event, person, item) : undefined
  }

  let item: ItemState | undefined
  for (const { event, index } of inOrder(scenario)) {
    yield* world.at(event.at)
    const person: Person = world.github.as(event.by ?? item?.author ?? "")
    if (event.do === "open") item = open(scenario, person, event)
    const problem = item && act(event, person, item)
    if (item && problem) {
      // A job that failed is the likeliest reason for a missing thread.
      const failed = stageJobs(world.model, item).findLast(({ conclusion }) => conclusion === "failure")
      const hint = failed === undefined ? "" : ` A job had failed before that: ${failed.why}`
      return yield* new ScenarioError({ message: `The scenario's events[${index}] ${problem}.${hint}` })
    }
  }
  return item ?? (yield* Effect.dieMessage("The scenario opens no item."))
})

/** Plays a scenario in virtual time, until every run has ended. */
export const simulate = Effect.fn("simulate")(
  function* (scenario: Scenario) {
    const settings = yield* settingsFromText(settingsOf(scenario))
    const world = yield* makeWorld({
      users: scenario.users,
      settings,
      workflow: renderWorkflow({
        queue: scenario.queue,
        pullRequestTarget: scenario.pullRequestTarget,
        aliases: aliasesOf(settings.stages),
      }),
      app: scenario.app,
      agent: agentOf(scenario),
    })
    const item = yield* play(scenario, world)
    yield* world.actions.idle
    return {
      outcome: outcomeOf(world, item),
      timeline: world.model.timeline.map((happening) => timelineLine(happening, world.startedAt)),
    }
  },
  Effect.scoped,
  Effect.provide(virtualTime()),
)
