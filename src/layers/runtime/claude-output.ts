import { Schema } from "effect"
import { Literal, optional, Struct, String as Text, Union } from "effect/Schema"
import { Count } from "./wire.ts"

export const ByModel = Schema.Record({
  key: Text,
  value: Struct({
    inputTokens: Count,
    outputTokens: Count,
    thinkingTokens: Count,
    cacheCreationInputTokens: Count,
    cacheReadInputTokens: Count,
    costUSD: Count,
  }),
})

export const Block = Struct({ text: optional(Text), name: optional(Text), input: optional(Schema.Unknown) })

export const Result = Struct({
  type: Literal("result"),
  is_error: Schema.Boolean,
  terminal_reason: optional(Text),
  api_error_status: optional(Schema.NullOr(Schema.Number)),
  result: optional(Text),
  errors: optional(Schema.Array(Text)),
  user_message_uuids: optional(Schema.Array(Text)),
  modelUsage: optional(ByModel),
  permission_denials: optional(Schema.Array(Struct({ tool_name: Text, tool_input: Schema.Unknown }))),
})

export const System = Union(
  Struct({ subtype: Literal("init"), session_id: Text, model: Text, capabilities: optional(Schema.Array(Text)) }),
  Struct({ subtype: Literal("api_retry"), attempt: Schema.Number, error: Text }),
  Struct({ subtype: Literal("informational", "model_fallback", "model_refusal_fallback"), content: Text }),
  Struct({ subtype: Literal("compact_boundary") }),
  Struct({
    subtype: Literal(
      "status",
      "model_refusal_no_fallback",
      "ui_invalidate",
      "per_turn_effort_changed",
      "thinking_tokens",
      "permission_denied",
      "task_started",
      "task_notification",
    ),
  }),
).pipe(Schema.extend(Struct({ type: Literal("system") })))

export const Line = Union(
  System,
  Result,
  Struct({ type: Literal("command_lifecycle"), command_uuid: Text, state: Text }),
  Struct({ type: Literal("assistant"), error: optional(Text), message: Struct({ content: Schema.Array(Block) }) }),
  Struct({ type: Literal("stream_event"), event: Struct({ type: Text }) }),
  Struct({
    type: Literal("control_response"),
    response: Struct({
      subtype: Literal("success"),
      response: optional(Struct({ session: optional(Struct({ model_usage: ByModel })) })),
    }),
  }),
  Struct({ type: Literal("control_request"), request_id: Text, request: Struct({ subtype: Text }) }),
  Struct({ type: Literal("user", "tool_progress", "keep_alive", "rate_limit_event") }),
)
