import { Schema } from "effect"
import { Literal, optional, Struct, String as Text, Union } from "effect/Schema"
import { AgentEvent } from "../../domain/agent.ts"
import { addUsage, noUsage, totalTokens, type Usage } from "../../domain/usage.ts"
import { duplex, type Protocol, type Step } from "./duplex.ts"
import type { Runtime } from "./runtime.ts"
import { Count, interrupted, turnFailed } from "./wire.ts"

const ByModel = Schema.Record({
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

const Block = Struct({ text: optional(Text), name: optional(Text), input: optional(Schema.Unknown) })

const Result = Struct({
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

const System = Union(
  Struct({ subtype: Literal("init"), session_id: Text, model: Text, capabilities: optional(Schema.Array(Text)) }),
  Struct({ subtype: Literal("api_retry"), attempt: Schema.Number, error: Text }),
  Struct({
    subtype: Literal(
      "status",
      "ui_invalidate",
      "thinking_tokens",
      "permission_denied",
      "task_started",
      "task_notification",
    ),
  }),
).pipe(Schema.extend(Struct({ type: Literal("system") })))

const Line = Union(
  System,
  Result,
  Struct({ type: Literal("command_lifecycle"), command_uuid: Text, state: Text }),
  Struct({ type: Literal("assistant"), message: Struct({ content: Schema.Array(Block) }) }),
  Struct({ type: Literal("stream_event"), event: Struct({ type: Text }) }),
  Struct({
    type: Literal("control_response"),
    response: Struct({
      subtype: Literal("success"),
      response: optional(Struct({ session: optional(Struct({ model_usage: ByModel })) })),
    }),
  }),
  Struct({ type: Literal("user", "tool_progress", "keep_alive", "rate_limit_event") }),
)

interface State {
  readonly started: boolean
  /** The messages that this turn has taken. */
  readonly taken: ReadonlyArray<string>
  /** Why this turn was given up, if it was. */
  readonly givenUp?: AgentEvent | undefined
  readonly requests: number
  readonly usage: Usage
}

const control = (id: string, request: object) => ({ type: "control_request", request_id: id, request })

const interrupt = control("interrupt", { subtype: "interrupt" })

/** The totals are the session's. An answer to `get_usage` may be overtaken by a later result. */
const spend = (state: State, byModel: typeof ByModel.Type = {}): Required<Pick<Step<State>, "state" | "events">> => {
  const usage = Object.values(byModel)
    .map((model) => ({
      input: model.inputTokens,
      output: model.outputTokens,
      reasoning: model.thinkingTokens,
      cacheCreation: model.cacheCreationInputTokens,
      cacheRead: model.cacheReadInputTokens,
      turns: 0,
      usd: model.costUSD,
    }))
    .reduce(addUsage, { ...noUsage, turns: state.requests })
  if (totalTokens(usage) < totalTokens(state.usage) || totalTokens(usage) === 0) return { state, events: [] }
  return { state: { ...state, usage }, events: [AgentEvent.Spent({ usage })] }
}

/** A model error has the subtype `success`, and an aborted turn may have `is_error: false`. */
const verdict = ({ taken, givenUp }: State, result: typeof Result.Type): AgentEvent => {
  const { is_error, terminal_reason: reason = "completed", api_error_status, errors = [] } = result
  if (reason.startsWith("aborted")) return givenUp ?? interrupted
  if (is_error || reason !== "completed")
    return turnFailed([api_error_status, result.result, ...errors].filter(Boolean).join(" ") || reason)
  return taken.every((id) => result.user_message_uuids?.includes(id))
    ? AgentEvent.TurnEnded()
    : turnFailed("Claude Code ended its turn without a message that it had taken.")
}

const told = ({ text, name, input }: typeof Block.Type): ReadonlyArray<AgentEvent> => {
  if (name !== undefined) return [AgentEvent.ToolCalled({ name, input: JSON.stringify(input ?? {}) })]
  return text ? [AgentEvent.Said({ text })] : []
}

const hearSystem = (state: State, line: typeof System.Type): Step<State> => {
  if (line.subtype === "api_retry") {
    const events = [AgentEvent.Noted({ text: `Retry ${line.attempt} of a model request: ${line.error}` })]
    if (line.error !== "authentication_failed" || line.attempt !== 4) return { state, events }
    // Left alone, the CLI tries a bad key for minutes.
    return {
      state: { ...state, givenUp: turnFailed(`The model's provider said ${line.error}.`) },
      events,
      send: [interrupt],
    }
  }
  if (line.subtype !== "init" || state.started) return { state }
  if (!line.capabilities?.includes("msg_lifecycle_v1"))
    return { state, fatal: "This Claude Code does not say when it takes a message. Use a later version." }
  return {
    state: { ...state, started: true },
    events: [AgentEvent.Started({ sessionId: line.session_id, model: line.model })],
  }
}

const hear = (state: State, line: typeof Line.Type): Step<State> => {
  switch (line.type) {
    case "system":
      return hearSystem(state, line)
    case "command_lifecycle": {
      const id = line.command_uuid
      if (line.state !== "started") return { state }
      return { state: { ...state, taken: [...state.taken, id] }, events: [AgentEvent.Consumed({ id })] }
    }
    case "assistant":
      return { state, events: line.message.content.flatMap(told) }
    case "stream_event": {
      if (line.event.type !== "message_stop") return { state }
      // Unasked, the CLI gives its cost only when the turn ends, which is too late for a spending cap.
      const ask = control(`usage-${state.requests}`, { subtype: "get_usage", skip_behaviors: true })
      return { state: { ...state, requests: state.requests + 1 }, send: [ask] }
    }
    case "control_response":
      return spend(state, line.response.response?.session?.model_usage)
    case "result": {
      const spent = spend({ ...state, taken: [], givenUp: undefined }, line.modelUsage)
      const denials = (line.permission_denials ?? []).map(({ tool_name, tool_input }) =>
        AgentEvent.Noted({ text: `Permission denied: ${tool_name} ${JSON.stringify(tool_input)}` }),
      )
      return { state: spent.state, events: [...denials, ...spent.events, verdict(state, line)] }
    }
    default:
      return { state }
  }
}

export const claudeProtocol: Protocol<State, typeof Line.Type, typeof Line.Encoded> = {
  line: Line,
  opening: { state: { started: false, taken: [], requests: 0, usage: noUsage } },
  hear,
  // Without `client_composed`, the CLI expands `@path` and runs a leading `/command`.
  tell: (state, { id, text }) => ({
    state,
    send: [{ type: "user", uuid: id, client_composed: true, message: { role: "user", content: text } }],
  }),
  interrupt: (state) => ({ state, send: [interrupt] }),
}

const tools = "Bash,Read,Write,Edit,Glob,Grep"

export const claude: Runtime = {
  name: "claude",
  mode: "stream-json",
  steering: "live",
  apis: ["anthropic"],
  cloud: true,
  release: {
    version: "2.1.358",
    spec: (version) => `@anthropic-ai/claude-code-${process.platform}-${process.arch}@${version}`,
    programs: ["claude"],
  },
  launch: ({ model, effort, paths, gatewayUrl }) => ({
    args: [
      ...["--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json"],
      ...["--include-partial-messages", "--no-session-persistence"],
      ...["--setting-sources=", "--strict-mcp-config", "--safe-mode"],
      ...["--permission-mode=dontAsk", `--tools=${tools}`, `--allowedTools=${tools}`],
      ...["--add-dir", paths.inputs, paths.output],
      ...(model === undefined ? [] : [`--model=${model}`]),
      ...(effort === undefined ? [] : [`--effort=${effort}`]),
    ],
    env: {
      ...(gatewayUrl === undefined ? {} : { ANTHROPIC_BASE_URL: gatewayUrl }),
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      // A background task that ends starts a turn which nobody asked for.
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
    },
    files: {},
  }),
  drive: duplex(claudeProtocol),
}
