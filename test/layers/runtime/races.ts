import { Clock, Effect, Queue } from "effect"
import { Move } from "../../../src/testing/scripted-model.ts"
import { delivered, type Rig, startAgent } from "./rig.ts"

/**
 * Sends each steer around the end of a turn: from 10 ms before the model gives its final answer to 50 ms after, which
 * spans the time that a CLI takes to close the turn. A steer is false if it counts as delivered at a moment when no
 * request has held it.
 */
export const raceTurnEnds = Effect.fnUntraced(function* (rig: Pick<Rig, "agent" | "sandbox">, count: number) {
  const answering = yield* Queue.unbounded<void>()
  let holding = false
  const answer = Effect.suspend(() => (holding ? Effect.zipRight(answering.offer(), Effect.sleep(10)) : Effect.void))
  const { model, session, until, finish } = yield* startAgent({
    ...rig,
    script: () => () => Effect.as(answer, Move.Answer({ text: "Done." })),
  })
  const deliveryOf = (id: string) => until((events) => delivered(events).includes(id))
  const falsely: Array<string> = []

  yield* deliveryOf("brief")
  for (let round = 0; round < count; round++) {
    const id = `<steer ${round}>`
    holding = true
    yield* session.steer({ id: `opener ${round}`, text: "Go on." })
    yield* answering.take
    holding = false
    yield* Effect.sleep((60 * round) / count)
    yield* session.steer({ id, text: id })
    yield* deliveryOf(id)
    if (!(yield* model.journal).some(({ text }) => text.includes(id))) falsely.push(id)
  }
  const events = yield* finish
  return { delivered: delivered(events).filter((id) => id.startsWith("<steer")).length, falsely }
}, Effect.scoped)

/** Milliseconds from a steer to the request that holds it, once the agent has reached `moment`. */
export const timeSteer = Effect.fnUntraced(function* (
  rig: Pick<Rig, "agent" | "sandbox">,
  moment: "TurnEnded" | "ToolCalled",
) {
  const first = moment === "ToolCalled" ? Move.Run({ command: "sleep 2" }) : Move.Answer({ text: "Done." })
  const { model, session, next } = yield* startAgent({
    ...rig,
    script:
      () =>
      ({ index }) =>
        index === 0 ? first : Move.Answer({ text: "Done." }),
  })
  yield* next(moment)
  yield* Effect.sleep("1 second")
  const sent = yield* Clock.currentTimeMillis
  yield* session.steer({ id: "steer", text: "<steer>" })
  return (yield* model.sees("<steer>")).at - sent
}, Effect.scoped)
