import { Schema } from "effect"
import { AgentEvent, duplex, type Runtime } from "flightsteer"

/** What `parrot.mjs` prints, one JSON value to a line. */
const Line = Schema.Union(Schema.Struct({ heard: Schema.String }), Schema.Struct({ ended: Schema.Boolean }))

export const parrot: Runtime = {
  name: "parrot",
  mode: "lines",
  steering: "live",
  apis: ["anthropic"],
  cloud: false,
  release: { version: "1.0.0", spec: (version) => `@your-scope/parrot@${version}`, programs: ["parrot.mjs"] },
  launch: () => ({ args: [], env: {}, files: {} }),
  drive: duplex({
    line: Line,
    opening: { state: null },
    tell: (state, message) => ({ state, send: [message] }),
    interrupt: (state) => ({ state, send: [{ stop: true }] }),
    hear: (state, line) => {
      if ("heard" in line) return { state, events: [AgentEvent.Consumed({ id: line.heard })] }
      const stopped = AgentEvent.TurnFailed({ cause: "interrupted", detail: "" })
      return { state, events: [line.ended ? AgentEvent.TurnEnded() : stopped] }
    },
  }),
}
