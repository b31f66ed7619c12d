import { Schema } from "effect"
import { Literal, NullishOr, optional, Struct, String as Text, Union } from "effect/Schema"
import { Item } from "./codex.ts"
import { Count } from "./wire.ts"

const Id = Union(Text, Schema.Number)
const Failure = Struct({ message: Text, additionalDetails: NullishOr(Text), codexErrorInfo: optional(Schema.Unknown) })

/** The message of a retry only counts the attempts. What went wrong is in its details. */
export const reasonOf = ({ message, additionalDetails }: typeof Failure.Type): string =>
  additionalDetails ? `${message}: ${additionalDetails}` : message

export const Turn = Struct({ id: Text, status: Text, error: NullishOr(Failure) })
export const Tokens = Struct({
  inputTokens: Count,
  cachedInputTokens: Count,
  cacheWriteInputTokens: Count,
  outputTokens: Count,
  reasoningOutputTokens: Count,
})

const notice = <const Methods extends readonly [string, ...Array<string>], Params extends Schema.Struct.Fields>(
  methods: Methods,
  params: Params,
) => Struct({ method: Literal(...methods), params: Struct(params) })

export const Notice = Union(
  notice(["turn/started", "turn/completed"], { turn: Turn }),
  notice(["item/started", "item/completed"], { item: Item }),
  notice(["thread/tokenUsage/updated"], { tokenUsage: Struct({ total: Tokens }) }),
  notice(["error"], { error: Failure }),
  notice(["warning"], { message: Text }),
  notice(["configWarning", "deprecationNotice"], { summary: Text }),
  notice(["thread/started", "thread/status/changed", "turn/diff/updated", "turn/plan/updated"], {}),
  notice(["thread/compacted", "turn/moderationMetadata", "serverRequest/resolved", "item/plan/delta"], {}),
  notice(["account/rateLimits/updated", "remoteControl/status/changed", "skills/changed"], {}),
  notice(["item/agentMessage/delta", "item/reasoning/textDelta", "item/reasoning/summaryTextDelta"], {}),
  notice(["item/reasoning/summaryPartAdded", "item/fileChange/outputDelta", "item/fileChange/patchUpdated"], {}),
  notice(["item/commandExecution/outputDelta", "item/commandExecution/terminalInteraction"], {}),
)
export const Answer = Struct({
  id: Id,
  result: Struct({
    thread: optional(Struct({ id: Text })),
    model: optional(Text),
    turn: optional(Struct({ id: Text })),
  }),
})
export const Refusal = Struct({ id: Id, error: Failure })
const Question = Struct({ id: Id, method: Text })
export const Line = Union(Answer, Refusal, Question, Notice)
