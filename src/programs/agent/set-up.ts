import { Duration, Effect, Option, Stream } from "effect"
import { inputs } from "../../domain/prompt/brief.ts"
import { defang } from "../../domain/prompt/defang.ts"
import { fenced } from "../../domain/prompt/envelope.ts"
import type { SetupOutcome } from "../../domain/prompt/surroundings.ts"
import { canCommit } from "../../domain/stage/harness.ts"
import { codeSpan } from "../../domain/text/markdown-line.ts"
import type { SandboxHandle } from "../../services/sandbox.ts"
import { CurrentJob } from "../job/current-job.ts"
import { OpenCheckout } from "../job/open-checkout.ts"
import { StatusComment } from "../job/status-comment.ts"
import { type Limits, millisLeft } from "./limits.ts"
import { LockedSandbox } from "./locked-sandbox.ts"

type Variables = Readonly<Record<string, string>>

const outputKept = 8000

/** `cat` gives the command a pipe, since a socket cannot be opened as `/dev/stderr`. The pause lets it finish. */
const inBash = (command: string) =>
  ["bash", "-c", 'bash -eo pipefail -c "$0" > >(cat) 2>&1; code=$?; sleep 0.2; exit $code', command] as const

/** What set-up changed in a writing stage's checkout is not the agent's work, and must not be committed as such. */
const forgetChanges = `git() { command git -c safe.directory='*' -c core.quotePath=false "$@"; }
  git reset --quiet --hard && mkdir -p .git/info &&
  git ls-files --others --exclude-standard --directory | sed 's/[][*?]/\\\\&/g; s|^|/|' >>.git/info/exclude`

/** Gives how the command failed, if it did, and the end of its output. */
const runCommand = Effect.fnUntraced(function* (
  box: SandboxHandle,
  command: string,
  env: Variables,
  limit: Duration.Duration,
) {
  const process = yield* box.spawn({ argv: inBash(command), env })
  let output = ""
  yield* process.closeStdin
  const code = yield* Stream.decodeText(process.stdout).pipe(
    Stream.runForEach((text) =>
      Effect.sync(() => {
        output = (output + text).slice(-outputKept)
      }),
    ),
    Effect.zipRight(process.exit),
    Effect.timeoutOption(limit),
  )
  const how = Option.match(code, {
    onNone: () => "ran out of time",
    onSome: (code) => (code === 0 ? undefined : `exited with code ${code}`),
  })
  return { how, output: output + (yield* process.stderr) }
}, Effect.scoped)

/** Runs the harness's `setup` in the sandbox. The first command that fails ends it, and the agent starts all the same. */
export const setUp = Effect.fn("setUp")(function* (shell: boolean, env: Variables, limits: Limits) {
  const { harness } = yield* CurrentJob
  const sandbox = yield* LockedSandbox
  const { commands, timeoutMinutes } = harness.setup
  if (!shell) {
    yield* StatusComment.step(
      `The agent gets no shell: this runtime and sandbox cannot keep a fork's code away from it.`,
    )
    return { _tag: "None" } satisfies SetupOutcome
  }
  if (commands.length === 0) return { _tag: "None" } satisfies SetupOutcome

  // The agent keeps at least half of the run's time.
  const left = yield* millisLeft(limits)
  const leftAtEnd = Math.max(left / 2, left - timeoutMinutes * 60_000)
  yield* StatusComment.step("Setting up.")
  let outcome: SetupOutcome = { _tag: "Passed" }
  for (const command of commands) {
    const limit = Duration.millis((yield* millisLeft(limits)) - leftAtEnd)
    const { how, output } = yield* sandbox.use((box) => runCommand(box, command, env, limit))
    if (how === undefined) continue
    yield* Effect.logWarning(`The end of set-up's output:\n${output}`)
    yield* (yield* OpenCheckout).stage(inputs.setupLog, fenced([defang(output)]))
    yield* StatusComment.step(`Set-up failed: ${codeSpan(command)} ${how}. The agent is told, and goes on.`)
    outcome = { _tag: "Failed", command, how }
    break
  }
  yield* sandbox.use((box) => box.sweep)
  if (canCommit(harness)) yield* sandbox.use((box) => box.exec({ argv: ["sh", "-c", forgetChanges] }))
  return outcome
})
