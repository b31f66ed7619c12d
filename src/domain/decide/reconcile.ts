import { Data } from "effect"
import type { FollowUp } from "../item/follow-up.ts"
import type { Item, Post } from "../item/item.ts"
import { type Aspect, changes, shortSha, stateOf } from "../item/state.ts"
import { seenOn } from "../item/thread.ts"
import type { Handled } from "../receipt/ledger.ts"
import type { Stop } from "../receipt/receipt.ts"
import { canCommit, isAutomatic } from "../stage/harness.ts"
import { type Ask, askOf, writtenOn } from "./ask.ts"
import { lastChance, openRequests, type Request, type Snapshot, wantsFullPass } from "./request.ts"
import { byAge, keyOf, keyOfPost, precedes, refOf } from "./request-ref.ts"

/** A command, a reply or a change on the item for which no run has been accepted or rejected yet. */
export type Unverified = Data.TaggedEnum<{
  Command: { readonly key: string; readonly comment: Post; readonly kind: Ask["kind"] }
  Change: { readonly aspect: Aspect; readonly value: string | undefined }
}>
export const Unverified = Data.taggedEnum<Unverified>()

export type Decision = Data.TaggedEnum<{
  /** Route accepted `runs`, but the item holds nothing new for them. */
  Nothing: { readonly runs: ReadonlyArray<FollowUp> }
  Waiting: { readonly unverified: ReadonlyArray<Unverified> }
  Update: {
    readonly item: Item
    readonly requests: ReadonlyArray<Request>
    readonly changed: ReadonlyArray<Aspect>
    /** There is no earlier result or message to compare with, so `changed` lists everything. */
    readonly isFirst: boolean
    /** The accepted runs of pushes, edits and labels, which this update consumes. */
    readonly runs: ReadonlyArray<FollowUp>
  }
  Halt: { readonly reason: string; readonly stop: Stop | undefined; readonly runs: ReadonlyArray<FollowUp> }
}>
export const Decision = Data.taggedEnum<Decision>()
export type Update = Data.TaggedEnum.Value<Decision, "Update">
export type Halt = Data.TaggedEnum.Value<Decision, "Halt">

/** Who would get an update: a new session, or one that is running and began cold or warm. */
export type Audience = "new" | "cold" | "warm"

/** When Route accepts a push, an edit or a label, the stage may work once on whatever has changed by then. */
const unconsumedRuns = (handled: Handled, snapshot: Snapshot): ReadonlyArray<FollowUp> =>
  snapshot.accepted.filter(
    (followUp) =>
      refOf(followUp) === undefined &&
      !handled.runs.has(followUp.runId) &&
      !precedes(followUp, handled.stop) &&
      lastChance(snapshot, followUp) !== "past",
  )

export const unverifiedOn = (handled: Handled, snapshot: Snapshot): ReadonlyArray<Unverified> => {
  const { item, harness } = snapshot
  const accepted = new Set(snapshot.accepted.map(keyOfPost))
  const settled = [handled.refused, snapshot.refused, accepted, handled.requests]
  const commands = [...writtenOn(snapshot)].flatMap(([key, written]) => {
    const isSettled = written.post.createdAt < snapshot.since || settled.some((keys) => keys.has(key))
    const ask = isSettled ? undefined : askOf(snapshot, written)
    return ask === undefined ? [] : [Unverified.Command({ key, comment: written.post, kind: ask.kind })]
  })
  // A stage that no event starts has no run to wait for.
  if (!isAutomatic(harness) || handled.state === undefined || unconsumedRuns(handled, snapshot).length > 0)
    return commands
  const state = stateOf(item)
  return [
    ...commands,
    ...changes(handled.state, item).map((aspect) => Unverified.Change({ aspect, value: state[aspect] })),
  ]
}

/** A re-run needs a new session, and so does a full pass that is asked of a warm one. */
const canTake = (audience: Audience) => (request: Request) =>
  audience === "new" || !(request.followUp.rerun || (audience === "warm" && wantsFullPass(request)))

/** Compares what has been handled with what is on the item. Requests are a set; state is a value. */
export const reconcile = (handled: Handled, snapshot: Snapshot, audience: Audience): Decision => {
  const { item } = snapshot
  const { owed, stop } = openRequests(handled, snapshot)
  const runs = unconsumedRuns(handled, snapshot)
  if (!item.open) return Decision.Halt({ reason: "the item is closed", stop, runs })
  if (stop !== undefined) {
    return Decision.Halt({ reason: "stopped on request", stop, runs: runs.filter((run) => precedes(run, stop)) })
  }

  const requests = owed.filter(canTake(audience))
  const changed = changes(handled.state, item)
  // An agent that commits must merge a new head before it can push, whether or not Route accepted that push.
  const mustFollowHead =
    audience !== "new" && canCommit(snapshot.harness) && item.pull?.fork === false && changed.includes("head")
  if (requests.length > 0 || mustFollowHead || (changed.length > 0 && runs.length > 0)) {
    return Decision.Update({ item, requests, changed, isFirst: handled.state === undefined, runs })
  }
  const unverified = unverifiedOn(handled, snapshot)
  return unverified.length > 0 ? Decision.Waiting({ unverified }) : Decision.Nothing({ runs })
}

/** Every run behind an update, oldest first. */
export const causesOf = ({ requests, runs }: Update): ReadonlyArray<FollowUp> =>
  [...runs, ...requests.map(({ followUp }) => followUp)].toSorted(byAge)

export const consume = (handled: Handled, runs: ReadonlyArray<FollowUp>): Handled =>
  runs.length === 0 ? handled : { ...handled, runs: new Set([...handled.runs, ...runs.map(({ runId }) => runId)]) }

/** What is handled once an update has reached the agent. */
export const advance = (handled: Handled, update: Update): Handled => ({
  ...consume(handled, causesOf(update)),
  state: stateOf(update.item),
  seen: seenOn(update.item),
  requests: new Set([...handled.requests, ...update.requests.map(({ ref }) => keyOf(ref))]),
})

/** Takes back requests that reached the agent and got no answer, so that they are owed again. */
export const withoutRequests = (handled: Handled, requests: ReadonlyArray<Request>): Handled => ({
  ...handled,
  requests: new Set([...handled.requests].filter((key) => !requests.some(({ ref }) => keyOf(ref) === key))),
  runs: new Set([...handled.runs].filter((id) => !requests.some(({ followUp }) => followUp.runId === id))),
})

export const describeUnverified = Unverified.$match({
  Command: ({ comment }) => `comment ${comment.id}`,
  Change: ({ aspect }) => `the changed ${aspect}`,
})

/** What an update holds, in a few words. */
export const describeUpdate = ({ item, requests, changed, isFirst }: Update): string => {
  const asked = requests.map(({ by, comment, isReply }) =>
    comment === undefined ? "a re-run" : `\`${by}\`'s ${isReply ? "reply" : "request"}`,
  )
  const whole = item.pull === undefined ? "the issue" : `head ${shortSha(item.pull.head)}`
  const state = isFirst ? [whole] : changed.map((aspect) => (aspect === "head" ? whole : `the ${aspect}`))
  return [...asked, ...state].join(", ")
}

/** What a job does about a decision, and why. */
export const describeDecision = Decision.$match({
  Nothing: () => "skip, since nothing is left to do",
  Waiting: ({ unverified }) =>
    `skip, since no open run of this stage stands behind ${unverified.map(describeUnverified).join(", ")}`,
  Update: (update) => `work on ${describeUpdate(update)}`,
  Halt: ({ reason }) => `stop: ${reason}`,
})
