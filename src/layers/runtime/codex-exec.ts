import { Deferred, Effect, Either, Mailbox, Option, Schema, Stream } from "effect"
import { AgentEvent, type Message } from "../../domain/agent.ts"
import type { Box } from "../../services/sandbox.ts"
import type { SessionGone } from "../../services/steerer.ts"
import { apart, codex, codexLaunch, withoutMentions } from "./codex.ts"
import { linesOf } from "./lines.ts"
import type { Runtime } from "./runtime.ts"
import { Count, decoder, died, gone, interrupted, outlived, start, terminate, turnFailed } from "./wire.ts"

const { Struct, Literal, String: Text, optional } = Schema

const Tokens = Struct({
  input_tokens: Count,
  cached_input_tokens: Count,
  cache_write_input_tokens: Count,
  output_tokens: Count,
  reasoning_output_tokens: Count,
})

const Item = Struct({
  type: Text,
  text: optional(Text),
  message: optional(Text),
  command: optional(Text),
  changes: optional(Schema.Array(Struct({ path: Text }))),
})

const Line = Schema.Union(
  Struct({ type: Literal("thread.started"), thread_id: Text.pipe(Schema.pattern(/^\w[\w-]*$/)) }),
  Struct({ type: Literal("turn.started") }),
  Struct({ type: Literal("item.started", "item.updated", "item.completed"), item: Item }),
  Struct({ type: Literal("turn.completed"), usage: Tokens }),
  Struct({ type: Literal("turn.failed"), error: Struct({ message: Text }) }),
  Struct({ type: Literal("error"), message: Text }),
)

const decode = decoder(Line)

/** Each total is the thread's, across resumes. */
const spent = (total: typeof Tokens.Type, turns: number) =>
  AgentEvent.Spent({
    usage: apart({
      input: total.input_tokens,
      output: total.output_tokens,
      reasoning: total.reasoning_output_tokens,
      cacheCreation: total.cache_write_input_tokens,
      cacheRead: total.cached_input_tokens,
      turns,
    }),
  })

const lastRecord = `grep -h '"type":"token_usage_record"' "$0"/.codex/sessions/*/*/*/*"$1".jsonl | grep -n "" | tail -n 1`
const decodeRecord = Schema.decodeUnknownOption(
  Schema.parseJson(Struct({ payload: Struct({ thread_token_usage: Tokens }) })),
)

/** Stdout has usage only when a turn ends well. The thread's file has a record of each request. */
const recorded = (box: Box, thread: string) =>
  box.exec({ argv: ["sh", "-c", lastRecord, box.paths.home, thread] }).pipe(
    Effect.flatMap(({ stdout }) => {
      const [, count, record] = /^(\d+):(.*)/.exec(Buffer.from(stdout).toString()) ?? []
      return Option.map(decodeRecord(record), ({ payload }) => ({
        total: payload.thread_token_usage,
        requests: Number(count),
      }))
    }),
    Effect.timeout("5 seconds"),
    Effect.option,
  )

const told = (phase: string, { type, text, message, command, changes }: typeof Item.Type): AgentEvent => {
  if (message !== undefined) return AgentEvent.Noted({ text: message })
  if (type === "agent_message" && phase === "item.completed") return AgentEvent.Said({ text: text ?? "" })
  if (phase !== "item.started" || text !== undefined) return AgentEvent.Working()
  return AgentEvent.ToolCalled({ name: type, input: command ?? changes?.map(({ path }) => path).join(" ") ?? "" })
}

type Stop = "steer" | "interrupt"

/** One process is one turn. A steer ends it, and the next one resumes the thread. */
const drive: Runtime["drive"] = Effect.fnUntraced(function* (box, command) {
  const inbox = yield* Mailbox.make<Message>()
  const out = yield* Mailbox.make<AgentEvent, SessionGone>(16)
  let thread: string | undefined
  let stop = yield* Deferred.make<Stop>()
  const steered = Effect.unsafeMakeLatch()

  const account = Effect.fnUntraced(function* (final?: typeof Tokens.Type) {
    const record = thread === undefined ? undefined : Option.getOrUndefined(yield* recorded(box, thread))
    const total = final ?? record?.total
    if (total !== undefined) yield* out.offer(spent(total, record?.requests ?? 1))
  })

  const turn = Effect.fnUntraced(function* (messages: ReadonlyArray<Message>) {
    const resume = thread === undefined ? [] : ["resume", thread]
    const process = yield* start(box, { ...command, argv: [...command.argv, ...resume, "-"] })
    yield* Effect.orElse(process.write(withoutMentions(messages.map(({ text }) => text).join("\n\n"))), () =>
      died(process),
    )
    yield* process.closeStdin

    // A tool call shows that the prompt is in the thread. A process that is ended sooner may take the prompt along.
    const working = yield* Effect.makeLatch()
    const stopped = yield* Deferred.make<Stop>()
    stop = stopped
    yield* Effect.forkScoped(Effect.all([working.await, steered.await, Deferred.succeed(stopped, "steer")]))
    yield* Effect.forkScoped(Effect.zipRight(Deferred.await(stopped), terminate(process, "10 seconds")))

    const hear = Effect.fnUntraced(function* (line: typeof Line.Type) {
      if (line.type === "thread.started") {
        if (thread === undefined) yield* out.offer(AgentEvent.Started({ sessionId: line.thread_id, model: undefined }))
        thread = line.thread_id
      } else if (line.type === "turn.started")
        yield* out.offerAll(messages.map(({ id }) => AgentEvent.Consumed({ id })))
      else if (line.type === "error") yield* out.offer(AgentEvent.Noted({ text: line.message }))
      else if ("item" in line) {
        yield* out.offer(told(line.type, line.item))
        if (line.type === "item.started") yield* Effect.zipRight(working.open, account())
      } else return Option.some(line)
      return Option.none()
    })

    const ending = yield* linesOf(Stream.mapError(process.stdout, gone)).pipe(
      Stream.interruptWhen(outlived(process)),
      Stream.mapEffect((line) =>
        Either.match(decode(line), { onLeft: (note) => Effect.as(out.offer(note), Option.none()), onRight: hear }),
      ),
      Stream.filterMap((ending) => ending),
      Stream.runHead,
      Effect.map(Option.getOrUndefined),
    )
    yield* account(ending?.type === "turn.completed" ? ending.usage : undefined)

    // A process that was ended for a steer has no verdict: the next one decides.
    const why = (yield* Deferred.isDone(stopped)) ? yield* Deferred.await(stopped) : undefined
    if (why === "interrupt") yield* out.offer(interrupted)
    else if (why === undefined && ending === undefined) return yield* died(process)
    else if (why === undefined)
      yield* out.offer(ending?.type === "turn.failed" ? turnFailed(ending.error.message) : AgentEvent.TurnEnded())
    yield* Effect.timeoutOption(process.exit, "10 seconds")
  }, Effect.scoped)

  yield* inbox.takeAll.pipe(
    Effect.zipLeft(steered.close),
    Effect.flatMap(([messages]) => turn([...messages])),
    Effect.forever,
    Mailbox.into(out),
    Effect.forkScoped,
  )
  return {
    events: Mailbox.toStream(out),
    send: (message) => Effect.zipRight(steered.open, inbox.offer(message)),
    interrupt: Effect.suspend(() => Deferred.succeed(stop, "interrupt")),
    finish: Effect.void,
  }
})

export const codexExec: Runtime = {
  ...codex,
  mode: "exec",
  steering: "resume",
  launch: codexLaunch("exec", "--json", "--skip-git-repo-check"),
  drive,
}
