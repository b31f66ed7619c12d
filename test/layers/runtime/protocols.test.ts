import { describe, expect, it } from "@effect/vitest"
import { Effect, FastCheck as fc, Stream } from "effect"
import { claudeProtocol } from "../../../src/layers/runtime/claude.ts"
import { withoutMentions } from "../../../src/layers/runtime/codex.ts"
import { appServerProtocol } from "../../../src/layers/runtime/codex-app-server.ts"
import { reader } from "../../../src/layers/runtime/duplex.ts"
import { linesOf } from "../../../src/layers/runtime/lines.ts"
import { piProtocol } from "../../../src/layers/runtime/pi.ts"
import { cutAt, cuts } from "./cuts.ts"

/** What a protocol makes of these lines, having been told the messages `a` and `b`. */
const play = (protocol, lines, places = []) => {
  const steps = [protocol.opening]
  for (const id of ["a", "b"]) steps.push(protocol.tell(steps.at(-1).state, { id, text: `${id}é` }))
  const text = lines.map((line) => (typeof line === "string" ? line : JSON.stringify(line))).join("\n")
  for (const line of Effect.runSync(Stream.runCollect(linesOf(cutAt(text, places)))))
    steps.push(reader(protocol)(steps.at(-1).state, line))
  const events = steps.flatMap((step) => step.events ?? []).filter(({ _tag }) => _tag !== "Working")
  return {
    events,
    tags: events.map(({ _tag }) => _tag),
    sent: steps.flatMap((step) => step.send ?? []),
    fatal: steps.at(-1).fatal,
  }
}

const claude = {
  init: { type: "system", subtype: "init", session_id: "s", model: "m", capabilities: ["msg_lifecycle_v1"] },
  took: { type: "command_lifecycle", command_uuid: "a", state: "started" },
  result: { type: "result", is_error: false, terminal_reason: "completed", user_message_uuids: ["a"] },
}
const byModel = {
  m: {
    inputTokens: 70,
    outputTokens: 10,
    thinkingTokens: 4,
    cacheReadInputTokens: 20,
    cacheCreationInputTokens: 10,
    costUSD: 0.5,
  },
}

const codex = {
  opened: [
    { id: 1, result: {} },
    { id: 2, result: { thread: { id: "s" }, model: "m" } },
    { id: "a", result: { turn: { id: "t" } } },
    { method: "turn/started", params: { turn: { id: "t", status: "inProgress" } } },
  ],
  took: (clientId) => ({ method: "item/completed", params: { item: { type: "userMessage", clientId } } }),
  spoke: { method: "item/started", params: { item: { type: "agentMessage" } } },
  ended: { method: "turn/completed", params: { turn: { id: "t", status: "completed", error: null } } },
}
const total = {
  totalTokens: 110,
  inputTokens: 100,
  cachedInputTokens: 20,
  cacheWriteInputTokens: 10,
  outputTokens: 10,
  reasoningOutputTokens: 4,
}

const pi = {
  took: (text) => ({ type: "message_end", message: { role: "user", content: [{ type: "text", text }] } }),
  spoke: (cost) => ({
    type: "message_end",
    message: {
      role: "assistant",
      content: [{ type: "text", text: "😀" }],
      stopReason: "stop",
      usage: { input: 70, output: 10, reasoning: 4, cacheRead: 20, cacheWrite: 10, cost: { total: cost } },
    },
  }),
  settled: { type: "agent_settled", aborted: false },
}

const turns = [
  [
    "Claude Code",
    claudeProtocol,
    0.5,
    [
      claude.init,
      claude.took,
      { type: "assistant", message: { content: [{ type: "text", text: "😀" }] } },
      { type: "stream_event", event: { type: "message_stop" } },
      { ...claude.result, modelUsage: byModel },
    ],
  ],
  [
    "Codex",
    appServerProtocol,
    undefined,
    [
      ...codex.opened,
      codex.took("a"),
      { method: "item/completed", params: { item: { type: "agentMessage", text: "😀" } } },
      ...[1, 2].map(() => ({ method: "thread/tokenUsage/updated", params: { tokenUsage: { total } } })),
      codex.ended,
    ],
  ],
  [
    "pi",
    piProtocol,
    0.5,
    [
      { type: "response", command: "get_state", data: { sessionId: "s", model: { id: "m" } } },
      pi.took("aé"),
      pi.spoke(0.5),
      pi.settled,
    ],
  ],
]

describe.each(turns)("%s", (_name, protocol, usd, lines) => {
  it("reads a turn the same wherever its bytes are cut", () => {
    const usage = {
      input: 70,
      output: 10,
      reasoning: 4,
      cacheRead: 20,
      cacheCreation: 10,
      turns: 1,
      ...(usd && { usd }),
    }
    const expected = [
      { _tag: "Started", sessionId: "s", model: "m" },
      { _tag: "Consumed", id: "a" },
      { _tag: "Said", text: "😀" },
      { _tag: "Spent", usage },
      { _tag: "TurnEnded" },
    ]
    fc.assert(
      fc.property(cuts, (at) => {
        expect(play(protocol, lines, at).events).toMatchObject(expected)
      }),
      { seed: 1, numRuns: 40 },
    )
  })

  it("notes a line that it does not know, and goes on", () => {
    const strange = fc.oneof(
      fc.json(),
      fc.string().map((text) => `{${text}`),
      fc.constant('{"type":"new","method":"new","params":{}}'),
    )
    fc.assert(
      fc.property(strange, fc.nat(lines.length), (line, at) => {
        const { tags } = play(protocol, lines.toSpliced(at, 0, line))
        expect(tags.toSpliced(tags.indexOf("Noted"), 1)).toEqual(play(protocol, lines).tags)
      }),
      { seed: 1, numRuns: 40 },
    )
  })
})

describe("Claude Code", () => {
  it.each([
    { terminal_reason: "aborted_tools" },
    { terminal_reason: "max_turns" },
    { is_error: true, subtype: "success" },
    { user_message_uuids: [] },
  ])("fails a turn whose result has %j", (change) => {
    expect(play(claudeProtocol, [claude.took, { ...claude.result, ...change }]).tags).toEqual([
      "Consumed",
      "TurnFailed",
    ])
  })

  it("ends a turn well that took more messages than a result lists", () => {
    const ids = Array.from({ length: 70 }, (_, index) => `m${index}`)
    const taken = ids.map((command_uuid) => ({ ...claude.took, command_uuid }))
    const result = { ...claude.result, user_message_uuids: ids.slice(0, 64) }
    expect(play(claudeProtocol, [...taken, result]).tags.at(-1)).toBe("TurnEnded")
  })

  it.each([
    ["billing_error", 429, "no-credit"],
    ["oauth_org_not_allowed", 403, "bad-key"],
    ["rate_limit", 429, "rate-limit"],
  ])("takes the code %s with the status %i for %s", (error, api_error_status, cause) => {
    const reply = { type: "assistant", error, message: { content: [] } }
    const { events } = play(claudeProtocol, [reply, { ...claude.result, is_error: true, api_error_status }])
    expect(events).toMatchObject([{ cause }])
  })

  it("gives up on a cloud credential that keeps failing", () => {
    const retry = { type: "system", subtype: "api_retry", attempt: 5, error: "cloud_credential_error" }
    const { sent, events } = play(claudeProtocol, [retry, { ...claude.result, terminal_reason: "aborted_streaming" }])
    expect([sent.at(-1), events.at(-1)]).toMatchObject([{ request: { subtype: "interrupt" } }, { cause: "bad-key" }])
  })

  it("tells of another model and of a compaction in words", () => {
    const { events } = play(claudeProtocol, [
      { type: "system", subtype: "model_fallback", content: "Switched to another model" },
      { type: "system", subtype: "compact_boundary" },
    ])
    expect(events.map(({ text }) => text)).toEqual(["Switched to another model", "The conversation was compacted."])
  })

  it("turns down a question, which nobody could answer", () => {
    const { sent } = play(claudeProtocol, [
      { type: "control_request", request_id: "q", request: { subtype: "can_use_tool" } },
    ])
    expect(sent.at(-1)).toMatchObject({ type: "control_response", response: { subtype: "error", request_id: "q" } })
  })

  it("notes each permission denial", () => {
    const permission_denials = [{ tool_name: "Write", tool_input: { file_path: ".git/config" } }]
    expect(play(claudeProtocol, [{ ...claude.result, permission_denials }]).events[0].text).toBe(
      'Permission denied: Write {"file_path":".git/config"}',
    )
  })

  it("ignores a total that comes late", () => {
    const late = {
      type: "control_response",
      response: { subtype: "success", response: { session: { model_usage: { m: { inputTokens: 1 } } } } },
    }
    expect(play(claudeProtocol, [{ ...claude.result, modelUsage: byModel }, late]).tags).toEqual(["Spent", "TurnEnded"])
  })

  it("refuses a version that does not say when it takes a message", () => {
    expect(play(claudeProtocol, [{ ...claude.init, capabilities: [] }]).fatal).toContain("later version")
  })
})

describe("Codex", () => {
  const answered = [...codex.opened, codex.took("a"), codex.spoke]
  const accepted = { id: "b", result: { turn: { id: "t" } } }
  const refused = { id: "b", error: { message: "cannot steer a compact turn" } }

  it.each([
    ["accepted and dropped", [accepted, codex.ended], true],
    ["said to be accepted after its end", [codex.ended, accepted], true],
    ["turned down", [refused, codex.ended], true],
    ["recorded and never answered", [accepted, codex.took("b"), codex.ended], false],
  ])("sends a steer again that a turn %s", (_how, lines, ends) => {
    const { sent, tags } = play(appServerProtocol, [...answered, ...lines])
    expect(sent.filter(({ method }) => method === "turn/start").map(({ id }) => id)).toEqual(["a", "b", "b"])
    expect(tags.includes("TurnEnded")).toBe(ends)
  })

  it("gives up on a message that is refused while no turn runs", () => {
    expect(play(appServerProtocol, [...answered, codex.ended, refused]).fatal).toContain("cannot steer")
  })

  it("turns down a question, which nobody could answer", () => {
    const { sent, tags } = play(appServerProtocol, [{ id: 1, method: "item/tool/requestUserInput", params: {} }])
    expect([sent.at(-1), tags]).toMatchObject([{ id: 1, error: {} }, ["Noted"]])
  })

  it("keeps what was spent when an overflow of the context resets the total", () => {
    const used = (total) => ({ method: "thread/tokenUsage/updated", params: { tokenUsage: { total } } })
    const { events } = play(appServerProtocol, [
      used(total),
      used({ totalTokens: 258_400, inputTokens: 0 }),
      used(total),
    ])
    expect(events.map(({ usage }) => usage)).toMatchObject([
      { input: 70, output: 10, turns: 1 },
      { input: 140, output: 20, turns: 2 },
    ])
  })

  it("says why it retries", () => {
    const error = { message: "Reconnecting... 1/5", additionalDetails: "status 503" }
    expect(play(appServerProtocol, [{ method: "error", params: { error } }]).events[0].text).toContain("status 503")
  })

  it("braces each mention, and nothing else", () => {
    expect(withoutMentions("$a-b $$c [$d](e) $(f) ${g} $")).toBe("${a}-b $${c} [${d}](e) $(f) ${g} $")
  })
})

describe("pi", () => {
  it("fails a turn that settles on a message which the model has not answered", () => {
    expect(play(piProtocol, [pi.took("aé"), pi.spoke(1), pi.took("bé"), pi.settled]).tags.at(-1)).toBe("TurnFailed")
  })

  it("takes back and resends a steer that a run left in the queue", () => {
    const cleared = { type: "response", command: "clear_queue", data: { steering: ["bé"], followUp: [] } }
    const { sent } = play(piProtocol, [pi.took("aé"), pi.settled, cleared])
    expect(sent.slice(-2)).toMatchObject([{ type: "clear_queue" }, { type: "prompt", message: "bé" }])
  })

  it("knows a message whose content is a plain string", () => {
    const took = { type: "message_end", message: { role: "user", content: "aé" } }
    expect(play(piProtocol, [took]).events).toMatchObject([{ _tag: "Consumed", id: "a" }])
  })

  it("takes a compaction with no usage, and says why one failed", () => {
    const { events } = play(piProtocol, [
      { type: "compaction_end", result: { summary: "s" } },
      { type: "compaction_end", errorMessage: "Auto-compaction failed" },
    ])
    expect(events).toMatchObject([{ text: "Auto-compaction failed" }])
  })

  it("gives no cost for a model that has no price", () => {
    expect(play(piProtocol, [pi.spoke(0)]).events.at(-1).usage.usd).toBeUndefined()
  })
})
