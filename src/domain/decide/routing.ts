import { Data } from "effect"
import {
  type Command,
  cancelCommand,
  dismissCommand,
  intendedCommand,
  laterCommands,
  parseCommand,
  stagesToCancel,
} from "../item/command.ts"
import { type Account, changesLabel, hasLabel, type ItemEvent } from "../item/event.ts"
import { itemNouns } from "../item/item.ts"
import { isOwnBranch } from "../item/own-branch.ts"
import { hasRole, type Role } from "../item/role.ts"
import { canCommit, type Harness, hasFindings } from "../stage/harness.ts"
import type { Settings } from "../stage/settings.ts"
import type { SettingsError } from "../stage/settings-file.ts"
import { codeSpan } from "../text/markdown-line.ts"
import { firstReason, includesName } from "../text/words.ts"

/** What an event asks for, before anyone's role is known. */
export type Claim = Data.TaggedEnum<{
  Ignore: { readonly reason: string }
  /** A command that cannot be served. The advice is for someone with a role. */
  Advise: { readonly by: Account; readonly advice: string }
  Start: {
    readonly by: Account
    /** A command's word, or an event's name. */
    readonly cause: string
    readonly stages: ReadonlyArray<Harness>
    /** For the author of a command that starts less than they may think. */
    readonly remark?: string | undefined
    /** Only the stage whose finding opens the post's thread is meant. */
    readonly aboutFinding?: "reply" | "dismissal" | undefined
  }
}>
export const Claim = Data.taggedEnum<Claim>()

export interface Routing {
  readonly stages: ReadonlyArray<Harness>
  readonly reason: string
  /** One line for the person who wrote the command. */
  readonly reply?: string | undefined
}

const code = (word: string) => codeSpan(word.slice(0, 60))
const inlineComment = "pull_request_review_comment.created"

const commandsOf = (stages: ReadonlyArray<Harness>) => [
  ...stages.map(({ command }) => command),
  ...(stages.some(hasFindings) ? [dismissCommand] : []),
  cancelCommand,
]

/** `/fs-dismiss` goes to the stages that have findings, and takes write access. */
const dismissers = ({ stages }: Settings): ReadonlyArray<Harness> =>
  stages.filter(hasFindings).map((stage) => (hasRole(stage.role, "write") ? stage : { ...stage, role: "write" }))

const commandClaim = (
  event: ItemEvent,
  by: Account,
  { name, text }: Command,
  settings: Settings,
  conversationOnly: boolean,
): Claim => {
  const { kind, open } = event.item
  const cancel = name === cancelCommand
  const names = settings.stages.map(({ stage }) => stage)
  const cancelled = stagesToCancel(text, names)
  const own = settings.stages.filter(({ stage, command }) => (cancel ? cancelled.includes(stage) : command === name))
  const dismisses = name === dismissCommand && own.length === 0
  const named = dismisses ? dismissers(settings) : own
  const fits = (stage: Harness) => stage.items.includes(kind)
  const commands = commandsOf(settings.stages.filter(fits))
  const offer = commands.map(code).join(", ")
  const advice = firstReason([
    [
      cancel && named.length === 0,
      `${code(text)} is not a stage, so nothing was stopped. Name one of ${names.map(code).join(", ")}, or none to stop all.`,
    ],
    [
      named.length === 0 && settings.switchedOff.some((stage) => name === `/fs-${stage}`),
      `${code(name)} is switched off. List its stage under \`stages\` in \`.flightsteer/config.yaml\`, and ask again.`,
    ],
    [named.length === 0, `${code(name)} is not a command in this repository. Here you can use ${offer}.`],
    [!named.some(fits), `${code(name)} names no stage for ${itemNouns[kind]}. Here you can use ${offer}.`],
    [
      conversationOnly && event.name !== "issue_comment.created",
      `${code(name)} does nothing in a review or an inline comment with this workflow. Post it as a comment in the conversation.`,
    ],
    [!cancel && !open, `${code(name)} does nothing on ${itemNouns[kind]} that is closed. Reopen it, and ask again.`],
    [
      !cancel && settings.killSwitch,
      `${code(name)} was not run. Turn \`kill_switch\` off in \`.flightsteer/config.yaml\`, and ask again.`,
    ],
  ])
  if (advice) return Claim.Advise({ by, advice })
  const second = laterCommands(event.post?.body ?? "").find((later) => later !== name && commands.includes(later))
  const remark = second && `Only a comment's first command counts. Post ${code(second)} as a comment of its own.`
  const aboutFinding = dismisses && event.name === inlineComment ? "dismissal" : undefined
  return Claim.Start({ by, cause: name, stages: named.filter(fits), remark, aboutFinding })
}

/** A reply is no command, so nobody is told why it starts nothing. */
const replyClaim = (event: ItemEvent, by: Account, settings: Settings, conversationOnly: boolean): Claim => {
  const stages = settings.stages.filter((stage) => hasFindings(stage) && stage.replies)
  const reason = firstReason([
    [settings.killSwitch, "kill_switch is on"],
    [stages.length === 0, "no stage answers replies"],
    [conversationOnly, "this workflow takes no requests from threads"],
    [!event.item.open, "the item is closed"],
  ])
  return reason ? Claim.Ignore({ reason }) : Claim.Start({ by, cause: "a reply", stages, aboutFinding: "reply" })
}

/** Narrows a claim about a thread's finding to the stage that posted it, if any did. */
export const forFindingOf = (claim: Data.TaggedEnum.Value<Claim, "Start">, poster: string | undefined): Claim => {
  const stages = claim.stages.filter(({ stage }) => stage === poster)
  if (stages.length > 0) return Claim.Start({ ...claim, stages })
  return claim.aboutFinding === "reply"
    ? Claim.Ignore({ reason: "the thread does not open with a finding of a stage that answers replies" })
    : Claim.Advise({
        by: claim.by,
        advice: `This thread does not open with a finding, so ${code(claim.cause)} has nothing to close.`,
      })
}

/** Hands a command to `claim`, and a reply to `reply`. A post that was meant to be a command gets advice. */
const postClaim = (
  event: ItemEvent,
  stages: ReadonlyArray<Harness>,
  claim: (by: Account, command: Command) => Claim,
  reply?: (by: Account) => Claim,
): Claim => {
  const { post } = event
  const command =
    post &&
    parseCommand(
      post.body,
      stages.filter(({ items }) => items.includes(event.item.kind)),
    )
  const name = command?.name ?? (post && intendedCommand(post.body, stages.length > 0 ? commandsOf(stages) : []))
  const noCommand = Claim.Ignore({ reason: "the comment does not open with a command" })
  if (post === undefined || (name === undefined && post.replyTo === undefined)) return noCommand
  const reason = firstReason([
    [!/\.(created|submitted)$/.test(event.name), "only a new comment is a command"],
    [post.author.bot || event.sender.bot, "a bot's comment is never a command"],
    [!event.privileged, "this run has no secrets, so a command belongs in the conversation"],
  ])
  if (reason) return Claim.Ignore({ reason })
  if (name === undefined) return reply?.(post.author) ?? noCommand
  const advice = `That was not read as a command. To run ${code(name)}, start a new comment with exactly that word, and put a space before any text.`
  return command ? claim(post.author, command) : Claim.Advise({ by: post.author, advice })
}

const changeClaim = (event: ItemEvent, settings: Settings): Claim => {
  const { item, name, sender } = event
  const labeled = name.endsWith(".labeled")
  // Either of these makes up for the pushes that started nothing.
  const resumes =
    changesLabel(event, "labeled", settings.watchLabel) || changesLabel(event, "unlabeled", settings.skipLabel)
  const startsOn = ({ labels, events, publish }: Harness) =>
    (labeled ? includesName(labels, event.label) : events.includes(name)) ||
    (resumes && events.includes("pull_request.synchronize") && !canCommit({ publish }))
  // A stage that commits could otherwise start itself without end.
  const fits = (stage: Harness) => stage.items.includes(item.kind) && !(event.dispatched && canCommit(stage))
  const stages = settings.stages.filter((stage) => fits(stage) && startsOn(stage))
  // A pull request's code is its author's, whoever pushes or reopens. A label or an edit is its sender's act.
  // So is a push to a pull request that a stage opened.
  const isOurs = item.author.bot && item.fork === false && isOwnBranch(item.branch)
  const by = item.kind === "pull" && !labeled && !isOurs ? item.author : sender
  const stranger = [sender, by].find(({ bot, login }) => bot && !includesName(settings.bots, login))
  const reason = firstReason([
    [settings.killSwitch, "kill_switch is on"],
    [stages.length === 0, labeled ? "no stage starts on this label" : `no stage starts on ${name}`],
    [name === "pull_request.edited" && !event.baseChanged, "the edit left the base as it was"],
    [!item.open, "the item is closed"],
    [!event.privileged, "GitHub gives this run no secrets; a command such as /fs-review works"],
    [stranger !== undefined && !event.dispatched, `${stranger?.login} is not listed under bots`],
    [hasLabel(event, settings.skipLabel), `the label ${settings.skipLabel} pauses automatic runs`],
    [item.draft && !labeled, "a draft waits until it is ready"],
  ])
  return reason ? Claim.Ignore({ reason }) : Claim.Start({ by, cause: name, stages })
}

/** With `conversationOnly`, the workflow's runs do not name a review or an inline comment, so neither may start a stage. */
export const claimOf = (event: ItemEvent, settings: Settings, conversationOnly = false): Claim =>
  event.post
    ? postClaim(
        event,
        settings.stages,
        (by, command) => commandClaim(event, by, command, settings, conversationOnly),
        (by) => replyClaim(event, by, settings, conversationOnly),
      )
    : changeClaim(event, settings)

/** What an event asks for while the settings do not load. Nothing can start, since no stage's role is known. */
export const claimWithout = (event: ItemEvent, { message }: SettingsError): Claim =>
  postClaim(event, [], (by, { name }) => {
    const remedy = name === cancelCommand ? "To stop a live run, cancel it under Actions." : "Mend that, and ask again."
    return Claim.Advise({
      by,
      advice: `${code(name)} was not run, because of a fault in ${codeSpan(message)} ${remedy}`,
    })
  })

/** Decides a claim, given the role of the account behind it and whether the head is in a fork. */
export const decide = (claim: Claim, role: Role, fork: boolean): Routing => {
  if (claim._tag === "Ignore") return { stages: [], reason: claim.reason }
  const { login } = claim.by
  if (!hasRole(role, "triage")) return { stages: [], reason: `${login} has the role ${role}, which is below triage` }
  const refuse = (advice: string): Routing => ({ stages: [], reason: advice, reply: advice })
  if (claim._tag === "Advise") return refuse(claim.advice)

  const allowed = claim.stages.filter((stage) => hasRole(role, stage.role))
  if (allowed.length === 0 && claim.aboutFinding === "reply")
    return { stages: [], reason: `${login} has the role ${role}, which is too low for a reply to count` }
  if (allowed.length === 0)
    return refuse(`${code(claim.cause)} needs the ${claim.stages[0]?.role} role here. Ask someone who has it.`)
  const stages = allowed.filter((stage) => !(fork && canCommit(stage)))
  if (stages.length === 0)
    return refuse(
      `${code(claim.cause)} is for a stage that pushes, which it cannot do to a fork. Use a branch of this repository.`,
    )
  return { stages, reason: `${claim.cause} for ${login}, who has the role ${role}`, reply: claim.remark }
}

/** The Route job's outputs: the matrices of the workflow's two stage jobs, as JSON. */
export const routeOutputs = ({ stages }: Routing): { readonly reading: string; readonly writing: string } => {
  const matrix = (writing: boolean) =>
    JSON.stringify(stages.filter((s) => canCommit(s) === writing).map((s) => s.stage))
  return { reading: matrix(false), writing: matrix(true) }
}
