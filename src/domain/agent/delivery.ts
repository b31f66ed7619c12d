import { Data } from "effect"
import { advance, type Update } from "../decide/reconcile.ts"
import type { Request } from "../decide/request.ts"
import type { Diff } from "../item/diff.ts"
import type { Item } from "../item/item.ts"
import type { Handled } from "../receipt/ledger.ts"
import type { AgentEvent, FailureCause } from "./events.ts"

/** All that a session has been told, up to some message. */
export interface Coverage {
  readonly handled: Handled
  readonly requests: ReadonlyArray<Request>
  /** The item as the agent last saw it. */
  readonly item: Item
  /** The diff that the agent was last shown. */
  readonly shownDiff: Diff | undefined
  /** The diff at the head that is covered. It is `shownDiff`, unless a push since then has left the fingerprint as it was. */
  readonly coveredDiff: Diff | undefined
  /** The agent was told to stop short. */
  readonly partial: boolean
}

/** What a message adds to the coverage, once the agent has it. */
export type Addition = Data.TaggedEnum<{
  Nothing: {}
  Update: { readonly update: Update; readonly diff: Diff | undefined }
  WrapUp: {}
}>
export const Addition = Data.taggedEnum<Addition>()

export const withUpdate = (
  { handled, requests, partial }: Pick<Coverage, "handled" | "requests" | "partial">,
  update: Update,
  diff: Diff | undefined,
): Coverage => ({
  handled: advance(handled, update),
  requests: [...requests, ...update.requests],
  item: update.item,
  shownDiff: diff,
  coveredDiff: diff,
  partial,
})

const add = (coverage: Coverage, addition: Addition): Coverage => {
  if (addition._tag === "Update") return withUpdate(coverage, addition.update, addition.diff)
  return addition._tag === "WrapUp" ? { ...coverage, partial: true } : coverage
}

export interface DeliveryState {
  /** What has entered the conversation. It counts as delivered only while the phase is `Idle`. */
  readonly coverage: Coverage
  /** The messages that were sent and are not yet consumed. */
  readonly queued: ReadonlyArray<{ readonly id: string; readonly adds: Addition }>
  /** The ids of messages that are no longer waited for. */
  readonly abandoned: ReadonlyArray<string>
  /** Goes up whenever a message is sent or consumed. A result that was read at a lower number is out of date. */
  readonly version: number
  readonly phase: { readonly _tag: "Working" | "Idle" } | Data.TaggedEnum.Value<AgentEvent, "TurnFailed">
}

export const begin = (briefId: string, coverage: Coverage): DeliveryState => ({
  coverage,
  queued: [{ id: briefId, adds: Addition.Nothing() }],
  abandoned: [],
  version: 0,
  phase: { _tag: "Working" },
})

export const enqueue = (self: DeliveryState, id: string, adds: Addition): DeliveryState => ({
  ...self,
  queued: [...self.queued, { id, adds }],
  version: self.version + 1,
})

/** Stops waiting for what is queued. It still counts if it is consumed after all. */
export const abandon = (self: DeliveryState): DeliveryState => ({ ...self, abandoned: self.queued.map(({ id }) => id) })

export const isAwaiting = (self: DeliveryState): boolean => self.queued.some(({ id }) => !self.abandoned.includes(id))

/** The coverage once all that is queued has been consumed. */
export const expectedCoverage = (self: DeliveryState): Coverage =>
  self.queued.map(({ adds }) => adds).reduce(add, self.coverage)

/** A failed turn is final: nothing that it consumed counts as delivered, whatever follows. */
export const step = (self: DeliveryState, event: AgentEvent): DeliveryState => {
  if (self.phase._tag === "TurnFailed") return self
  if (event._tag === "TurnFailed") return { ...self, phase: event }
  if (event._tag === "TurnEnded") return { ...self, phase: { _tag: "Idle" } }
  const message = event._tag === "Consumed" ? self.queued.find(({ id }) => id === event.id) : undefined
  if (message === undefined) return self
  return {
    ...self,
    coverage: add(self.coverage, message.adds),
    queued: self.queued.filter((other) => other !== message),
    version: self.version + 1,
    phase: { _tag: "Working" },
  }
}

const advice: Record<FailureCause, string> = {
  "bad-key": "The model provider refused the key. Check the repository's secret.",
  "no-credit": "The model provider's credit is spent. Add credit, then ask again.",
  "rate-limit": "The model provider's rate limit was reached. Ask again later.",
  interrupted: "The agent's turn was interrupted.",
  other: "The agent's turn failed.",
}

export const describeFailure = ({ cause, detail }: { readonly cause: FailureCause; readonly detail: string }): string =>
  `${advice[cause]} ${detail}`.trim()
