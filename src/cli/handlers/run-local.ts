import { mkdtempSync, readFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { createInterface } from "node:readline"
import { Console, Effect, Either, Exit, Layer, Mailbox, Schedule, Schema, Stream } from "effect"
import { parseCommand } from "../../domain/item/command.ts"
import type { Item } from "../../domain/item/item.ts"
import { visibleText } from "../../domain/item/thread.ts"
import { localVerdict } from "../../domain/publish/local-verdict.ts"
import { LocalWork, renderLocalWork } from "../../domain/publish/local-work.ts"
import { canCommit, type Harness } from "../../domain/stage/harness.ts"
import { capabilitiesOf } from "../../domain/stage/publication-kinds.ts"
import { clip } from "../../domain/text/markdown-line.ts"
import { paragraphs } from "../../domain/text/words.ts"
import { credentialsLayer } from "../../layers/credentials/index.ts"
import { printable } from "../../layers/local/logger.ts"
import { type MemoryForge, makeMemoryForge } from "../../layers/local/memory-forge.ts"
import { checkBubblewrap } from "../../layers/sandbox/index.ts"
import { runStage } from "../../programs/run-stage.ts"
import { agentLayers, type Choices, withChoices } from "../wiring/agent-layers.ts"
import { addsNothing, asPullRequest, BranchError, type Clone, pushedBranches, readClone } from "../wiring/branch.ts"
import { newLocalBranch } from "../wiring/local-branch.ts"
import { outputLayer, readStage } from "../wiring/stage.ts"

const author = "you"

/** The lines of stdin. */
const typedLines = Effect.gen(function* () {
  const lines = yield* Mailbox.make<string>()
  const reader = yield* Effect.acquireRelease(
    Effect.sync(() => createInterface({ input: process.stdin, terminal: false })),
    (open) => Effect.sync(() => open.close()),
  )
  reader.on("line", (line) => lines.unsafeOffer(line)).on("close", () => lines.unsafeDone(Exit.void))
  return lines
})

const consent = Effect.fnUntraced(function* (lines: Mailbox.Mailbox<string>, risk: string, otherwise: string) {
  const refusal = new BranchError({ message: `${risk} ${otherwise}` })
  if (!process.stdin.isTTY) return yield* refusal
  process.stderr.write(`${printable(risk)} Go on? [y/N] `)
  if (!/^\s*y(es)?\s*$/i.test(yield* Effect.orElseSucceed(lines.take, () => ""))) return yield* refusal
})

const chooseSandbox = Effect.fnUntraced(function* ({ sandbox }: Harness, lines: Mailbox.Mailbox<string>) {
  if (sandbox.kind !== "bubblewrap") return sandbox
  const usable = yield* Effect.either(checkBubblewrap(process.env))
  if (Either.isRight(usable)) return sandbox
  const risk = `${usable.left.message} Without it, the agent gets a shell with all of your rights.`
  yield* consent(lines, risk, "To allow that without being asked, pass --sandbox host.")
  return { ...sandbox, kind: "host" } as const
})

const followCommits = (forge: MemoryForge, tip: Effect.Effect<string | undefined>) =>
  Effect.zipWith(tip, forge.item, (head, { pull }) =>
    head === undefined || head === pull?.head ? Effect.void : forge.push(head),
  ).pipe(Effect.flatten, Effect.repeat(Schedule.spaced("1 second")))

const followTyping = (forge: MemoryForge, lines: Mailbox.Mailbox<string>, command: string) =>
  Mailbox.toStream(lines).pipe(
    Stream.filter((line) => line.trim() !== ""),
    Stream.runForEach((line) => forge.say(author, parseCommand(line) === undefined ? `${command} ${line}` : line)),
  )

const resultOn = ({ comments, reviews }: Item) =>
  [...comments, ...reviews]
    .filter(({ body }) => body.startsWith("<!-- fullsend:steer "))
    .map(visibleText)
    .join("\n\n")

/** The item that a stage works on here: the task as an issue, or the current branch as a pull request. */
const describeWork = Effect.fnUntraced(function* (harness: Harness, clone: Clone, task: string) {
  const refuse = (message: string) => new BranchError({ message })
  const { stage, items } = harness
  if (items.includes("pull")) return yield* asPullRequest(clone, process.env)
  if (!capabilitiesOf(harness).ownBranch)
    return yield* refuse(`--local cannot run ${stage}, which only answers issues.`)
  if (task === "") return yield* refuse(`Say what to do, as in: run ${stage} --local "add a --dry-run flag"`)
  if (clone.base !== undefined) return yield* refuse(`${stage} works from the current commit, and takes no --base.`)
  return { title: clip(task, 80), body: "", pull: undefined }
})

interface LocalOptions extends Choices {
  readonly stage: string
  readonly task?: string | undefined
  readonly base?: string | undefined
  readonly exitCode: boolean
  readonly json: boolean
}

/** A hook's stdin holds the refs that git will push, and they are no instruction. */
const isHook = ({ exitCode }: LocalOptions) => exitCode && !process.stdin.isTTY

const runOnBranch = Effect.fnUntraced(function* (options: LocalOptions, clone: Clone, lines: Mailbox.Mailbox<string>) {
  const { env } = process
  const { root } = clone
  if (clone.changesSettings) {
    const risk = "This branch changes .flightsteer/, whose scripts would run on this machine."
    const hook = options.exitCode ? " In a hook, `git push --no-verify` leaves out the review." : ""
    yield* consent(lines, risk, `Read them, then confirm in a terminal.${hook}`)
  }
  const stage = yield* readStage(options.stage, root)
  const chosen = yield* withChoices(stage.harness, options, env)
  const task = options.task?.trim() ?? ""
  const described = yield* describeWork(chosen, clone, task)
  // No job waits behind this one to take what a cap would leave.
  const steer = { enabled: true, maxSteers: Infinity, pollIntervalSeconds: 1 }
  // All findings then go in the review's body, the gravest first.
  const review = { ...chosen.review, maxInlineComments: 0 }
  const harness = { ...chosen, steer, review, sandbox: yield* chooseSandbox(chosen, lines) }

  const own = canCommit(harness) ? yield* newLocalBranch(harness.stage, clone.head, env) : undefined
  const pull = described.pull && { ...described.pull, branch: own?.name ?? clone.branch }
  const forge = yield* makeMemoryForge({ ...described, pull, number: own?.number ?? 1, author, stage: harness.stage })
  const artifact = mkdtempSync(join(tmpdir(), "flightsteer-"))
  const services = Layer.mergeAll(
    forge.layer,
    agentLayers(harness, root, {
      remote: root,
      committer: { name: "Flightsteer", email: "flightsteer@localhost" },
      env,
    }),
    outputLayer({ directory: artifact }),
  ).pipe(Layer.provideMerge(credentialsLayer({ ...harness, env })))

  if (task !== "") yield* forge.say(author, `${harness.command} ${task}`)
  yield* Effect.logInfo(
    own === undefined
      ? `Reading ${clone.branch} against ${clone.into}.${isHook(options) ? "" : " Commit, or type a line, to steer it."}`
      : `Working from ${clone.branch}, on the new branch ${own.name}. Type a line to steer it.`,
  )
  if (clone.isDirty) yield* Effect.logWarning("The agent does not see changes that are not committed.")
  if (own === undefined) yield* Effect.forkScoped(followCommits(forge, clone.tip))
  if (!isHook(options)) yield* Effect.forkScoped(followTyping(forge, lines, harness.command))
  const outcome = yield* Effect.provide(runStage({ ...stage, harness, job: forge.job }), services)

  yield* Effect.logInfo(`The transcript is in ${artifact}.`)
  if (options.exitCode && outcome === "stopped") process.exitCode = 1
  if (outcome !== "worked") return yield* options.json ? Console.log("null") : Effect.void
  const verdict = localVerdict(harness, yield* forge.item)
  if (options.exitCode && !verdict.passed) process.exitCode = 1
  const json = readFileSync(join(artifact, "result.json"), "utf8")
  if (options.json) return yield* Console.log(json)
  const text =
    own === undefined
      ? resultOn(yield* forge.item)
      : renderLocalWork(
          yield* Schema.decode(Schema.parseJson(LocalWork))(json),
          (yield* own.hasCommit) ? own.name : undefined,
        )
  yield* Console.log(printable(paragraphs(text, verdict.line)))
}, Effect.scoped)

/**
 * Runs a stage from the current branch. Typed lines steer it, and new commits steer one that only reads. In a pre-push
 * hook, it runs on each branch that is pushed.
 */
export const runLocally = Effect.fn("runLocally")(function* (options: LocalOptions) {
  const { env } = process
  const lines = yield* typedLines
  const clone = yield* readClone(options.base, env)
  if (!isHook(options)) return yield* runOnBranch(options, clone, lines)

  // git has written the refs by now. Another caller may never close stdin.
  const given = yield* Stream.runCollect(Stream.timeout(Mailbox.toStream(lines), "2 seconds"))
  const branches = yield* Effect.filter(pushedBranches(clone, given), (one) => addsNothing(one, env), { negate: true })
  if (branches.length === 0) yield* Console.log(options.json ? "null" : "Passed. There is no new commit to review.")
  yield* Effect.forEach(branches, (branch) => runOnBranch(options, branch, lines))
}, Effect.scoped)
