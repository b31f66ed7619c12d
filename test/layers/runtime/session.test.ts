import { expect, it } from "@effect/vitest"
import { Effect, Stream } from "effect"
import { lineLimit } from "../../../src/layers/runtime/lines.ts"
import { ofKind } from "./modes.ts"
import { openScript } from "./own-runtime.ts"

const settled = (session) =>
  Effect.map(Effect.zipRight(session.settle, Stream.runCollect(session.events)), (all) => [...all])
const eventsOf = (script) => Effect.scoped(Effect.flatMap(openScript(script), settled))
const tags = (events) => events.map(({ _tag }) => _tag).filter((tag) => tag !== "Working")

it.live("ends on the protocol's event, and then ends a CLI that ignores both EOF and TERM", () =>
  Effect.gen(function* () {
    const events = yield* eventsOf(`trap '' TERM; take; echo "{\\"said\\":\\"$$\\"}"; end; exec sleep 600`)
    expect(tags(events)).toEqual(["Consumed", "Said", "TurnEnded"])
    expect(() => process.kill(Number(ofKind(events, "Said")[0].text), 0)).toThrow("ESRCH")
  }),
)

it.scopedLive("stays open for a steer that is still queued when a turn ends, and takes none once settled", () =>
  Effect.gen(function* () {
    const session = yield* openScript("take; end; take; end; cat")
    yield* session.steer({ id: "steer", text: "" })
    expect((yield* Effect.flip(session.steer({ id: "steer", text: "" }))).message).toContain("used before")
    expect(tags(yield* settled(session))).toEqual(["Consumed", "TurnEnded", "Consumed", "TurnEnded"])
    expect((yield* Effect.flip(session.steer({ id: "late", text: "" })))._tag).toBe("SessionGone")
  }),
)

it.scopedLive("says so when its runtime cannot steer, and goes on", () =>
  Effect.gen(function* () {
    const session = yield* openScript("take; end; cat", "none")
    expect((yield* Effect.flip(session.steer({ id: "steer", text: "" })))._tag).toBe("CannotSteer")
    expect(tags(yield* settled(session))).toEqual(["Consumed", "TurnEnded"])
  }),
)

it.live("fails in one line when the CLI exits mid-turn, even with code 0", () =>
  Effect.map(Effect.flip(eventsOf("take; printf 'out of\\nluck\\n' >&2")), ({ message }) =>
    expect(message).toBe("The agent exited with code 0 before it had finished: out of luck"),
  ),
)

it.scopedLive("shows life for a line that says nothing", () =>
  Effect.gen(function* () {
    const session = yield* openScript("echo '{}'; cat")
    expect((yield* Effect.flatten(Stream.runHead(session.events)))._tag).toBe("Working")
  }),
)

it.live("bounds a long line, a long text and a flood of notes, and says so", () =>
  Effect.gen(function* () {
    const letters = (count) => `head -c ${count} /dev/zero | tr '\\0' x`
    const events = yield* eventsOf(
      `take; ${letters(lineLimit + 1)}; printf '\\n{"said":"'; ${letters(1e6)}; echo '"}'; seq 5000; end; cat`,
    )
    const notes = ofKind(events, "Noted").map(({ text }) => text)
    expect(notes).toHaveLength(1000)
    expect(notes[0]).toMatch(/^Overlong line from the agent: x{200}$/)
    expect(notes.at(-1)).toContain("Later ones are left out")
    expect(ofKind(events, "Said")[0].text).toBe(`${"x".repeat(16_384)}…`)
    expect(events.at(-1)._tag).toBe("TurnEnded")
  }),
)
