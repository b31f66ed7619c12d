import { Data } from "effect"
import type { Usage } from "./usage.ts"

/** Text for the agent. An id is used once in a session. */
export interface Message {
  readonly id: string
  readonly text: string
}

/** The wire protocol that a CLI speaks to its model. */
export type ModelApi = "anthropic" | "openai"

export type FailureCause = "bad-key" | "no-credit" | "rate-limit" | "interrupted" | "other"

/**
 * What every runtime reports. A message is delivered once its `Consumed` is followed by a `TurnEnded` with no
 * `TurnFailed` between them. A runtime keeps that order true: `Consumed` follows the end of any earlier turn, and comes
 * no later than the first tool call that the message could have caused.
 */
export type AgentEvent = Data.TaggedEnum<{
  Started: { readonly sessionId: string; readonly model: string | undefined }
  /** The message has entered the conversation. */
  Consumed: { readonly id: string }
  Said: { readonly text: string }
  ToolCalled: { readonly name: string; readonly input: string }
  /** The session's running total. */
  Spent: { readonly usage: Usage }
  /** The turn ended well, and the model has answered all that was consumed. */
  TurnEnded: {}
  TurnFailed: { readonly cause: FailureCause; readonly detail: string }
  /** Worth a line in the log: a permission denial, a retry, an event that we do not know. */
  Noted: { readonly text: string }
}>
export const AgentEvent = Data.taggedEnum<AgentEvent>()
