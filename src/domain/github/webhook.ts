import { Either, ParseResult, Schema } from "effect"
import { type Account, type ItemEvent, mergeGroupEvent } from "../item/event.ts"
import { deletedUser, isBot, sameLogin } from "../item/item.ts"
import type { Job } from "../item/job.ts"
import { canCommit, type StageJob } from "../stage/harness.ts"
import { type Settings, stageNamed } from "../stage/settings.ts"
import type { SettingsError } from "../stage/settings-file.ts"
import { maybe } from "./maybe.ts"

export class EventError extends Schema.TaggedError<EventError>()("EventError", { message: Schema.String }) {}

const User = Schema.Struct({ login: Schema.String, type: maybe(Schema.String) })
const Label = Schema.Struct({ name: Schema.String })
const Repository = Schema.Struct({ full_name: maybe(Schema.String), fork: maybe(Schema.Boolean) })
const Side = Schema.Struct({
  ref: maybe(Schema.String),
  sha: maybe(Schema.String),
  repo: Schema.optional(Schema.NullOr(Repository)),
})
const Post = Schema.Struct({
  id: maybe(Schema.Int),
  user: maybe(User),
  body: maybe(Schema.String),
  in_reply_to_id: maybe(Schema.Int),
})
const Item = Schema.Struct({
  number: maybe(Schema.Int),
  user: Schema.optional(Schema.NullOr(User)),
  state: maybe(Schema.String),
  draft: maybe(Schema.Boolean),
  labels: maybe(Schema.Array(Label)),
  pull_request: maybe(Schema.Object),
  head: maybe(Side),
  base: maybe(Side),
})
const Payload = Schema.Struct({
  action: Schema.String,
  number: maybe(Schema.Int),
  sender: maybe(User),
  issue: maybe(Item),
  pull_request: maybe(Item),
  comment: maybe(Post),
  review: maybe(Post),
  label: maybe(Label),
  changes: maybe(Schema.Struct({ base: maybe(Schema.Object) })),
})
const MergeGroup = Schema.suspend(() =>
  Schema.Struct({
    action: Schema.Literal("checks_requested"),
    sender: maybe(User),
    merge_group: Schema.Struct({ head_sha: Schema.String, head_ref: Schema.String }),
  }),
)

const issueEvents = ["issues", "issue_comment"]
const pullEvents = ["pull_request", "pull_request_target", "pull_request_review", "pull_request_review_comment"]

/** Copilot is a bot whose login has no `[bot]`. We add it, so that every bot is spelled in one way. */
const account = (user: typeof User.Type | null | undefined): Account => {
  const { login = deletedUser, type } = user ?? {}
  return type === "Bot" && !isBot(login) ? { login: `${login}[bot]`, bot: true } : { login, bot: isBot(login) }
}

/** `fork` alone will not do: it is also true of a branch in a repository that is itself a fork. */
const fromFork = ({ head, base }: typeof Item.Type, repository: string): boolean => {
  if (head?.repo === null) return true
  if (head?.repo?.full_name === undefined) return head?.repo?.fork === true
  return !sameLogin(head.repo.full_name, base?.repo?.full_name ?? repository)
}

/** For an event whose payload holds nothing of its pull request but the number. */
const namingOnly = (number: number, sender: Account): Omit<ItemEvent, "name"> => ({
  sender,
  privileged: true,
  item: { number, kind: "pull", author: sender, open: true, draft: false, fork: undefined, labels: [] },
  post: undefined,
  label: undefined,
  baseChanged: false,
})

/** Only the name of the queue's branch says which pull request it is for. */
const decodeMergeGroup = (payload: unknown): ItemEvent | undefined => {
  const event = Either.getOrUndefined(Schema.decodeUnknownEither(MergeGroup)(payload))
  const number = /\/pr-(\d+)-[0-9a-f]+$/.exec(event?.merge_group.head_ref ?? "")?.[1]
  if (event === undefined || number === undefined) return undefined
  return {
    ...namingOnly(Number(number), account(event.sender)),
    name: mergeGroupEvent,
    head: event.merge_group.head_sha,
  }
}

const Dispatch = Schema.suspend(() =>
  Schema.Struct({
    sender: User,
    // Any other spelling of the number would give the job another concurrency group.
    inputs: Schema.Struct({
      item: Schema.String.pipe(Schema.pattern(/^[1-9]\d{0,8}$/)),
      opened: maybe(Schema.Unknown),
    }),
  }),
)

const decodeDispatch = (payload: unknown): Either.Either<ItemEvent, EventError> =>
  Either.mapBoth(Schema.decodeUnknownEither(Dispatch)(payload), {
    onLeft: () => new EventError({ message: "The input `item` must be a pull request's number, such as 12." }),
    onRight: ({ sender, inputs }): ItemEvent => ({
      name: inputs.opened === "true" ? "pull_request.opened" : "pull_request.synchronize",
      dispatched: true,
      ...namingOnly(Number(inputs.item), account(sender)),
    }),
  })

/** Gives nothing for an event that is not about a pull request or an issue. */
export const decodeEvent = (
  name: string,
  payload: unknown,
  repository: string,
): Either.Either<ItemEvent | undefined, EventError> =>
  Either.gen(function* () {
    if (name === "merge_group") return decodeMergeGroup(payload)
    if (name === "workflow_dispatch") return yield* decodeDispatch(payload)
    const ofPull = pullEvents.includes(name)
    if (!ofPull && !issueEvents.includes(name)) return undefined
    const malformed = (what: string) =>
      new EventError({ message: `The payload is not that of the event ${name}: ${what}. Check GITHUB_EVENT_PATH.` })
    const event = yield* Either.mapLeft(Schema.decodeUnknownEither(Payload)(payload), (error) => {
      const path = ParseResult.ArrayFormatter.formatErrorSync(error)[0]?.path.join(".")
      return malformed(path ? `${path} is missing or of the wrong type` : "it is not an object")
    })
    const item = ofPull ? event.pull_request : event.issue
    const number = item?.number ?? event.number
    if (item === undefined || number === undefined) return yield* Either.left(malformed("it names no item"))
    const post = event.comment ?? event.review
    if (name === "issue_comment" && post === undefined) return yield* Either.left(malformed("it has no comment"))

    const sender = account(event.sender ?? post?.user ?? item.user)
    const author = item.user === undefined ? sender : account(item.user)
    const fork = ofPull ? fromFork(item, repository) : undefined
    // Under `pull_request`, Dependabot's run has the declared permissions and the Dependabot secrets.
    const dependabot = [sender, author].every(({ login }) => login === "dependabot[bot]")
    const kind = ofPull || item.pull_request ? "pull" : "issue"
    const labels = (item.labels ?? []).map((label) => label.name)
    return {
      name: `${name === "pull_request_target" ? "pull_request" : name}.${event.action}`,
      sender,
      privileged: !ofPull || (name === "pull_request_target" ? !dependabot : !fork),
      item: {
        number,
        kind,
        author,
        open: item.state !== "closed",
        draft: item.draft === true,
        fork,
        labels,
        branch: item.head?.ref,
      },
      post: post && {
        id: post.id ?? 0,
        author: post.user ? account(post.user) : sender,
        body: post.body ?? "",
        replyTo: post.in_reply_to_id,
      },
      label: event.label?.name,
      baseChanged: event.changes?.base !== undefined,
      head: item.head?.sha,
    } satisfies ItemEvent
  })

/** The job of a stage that Route chose for this event.  */
export const stageJobOf = (
  settings: Settings,
  stage: string,
  event: ItemEvent | undefined,
  run: Pick<Job, "runId" | "attempt" | "url" | "conversationOnly">,
): Either.Either<StageJob, EventError | SettingsError> =>
  Either.gen(function* () {
    const harness = yield* stageNamed(settings, stage)
    if (event === undefined)
      return yield* Either.left(new EventError({ message: "The event is not about a pull request or an issue." }))
    const { name, item, post } = event
    const comment = post && { id: post.id, author: post.author.login, event: name.split(".")[0] ?? name }
    const followers = settings.stages.filter((other) => !canCommit(other))
    return {
      harness,
      followers,
      fixCommand: settings.stages.find(({ stage }) => stage === "fix")?.command,
      stages: settings.stages.map(({ stage }) => stage),
      job: { ...run, item: item.number, comment },
    }
  })
