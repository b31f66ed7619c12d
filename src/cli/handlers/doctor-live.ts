import { createInterface } from "node:readline"
import { Console, Effect, Layer } from "effect"
import manifest from "../../../package.json" with { type: "json" }
import { describePlan, planLiveTest } from "../../domain/setup/live-plan.ts"
import { renderLiveReport } from "../../domain/setup/live-report.ts"
import { githubLayer } from "../../layers/github/index.ts"
import { liveRepositoryLayer } from "../../layers/github/live-repository.ts"
import { projectLayer } from "../../layers/local/project.ts"
import { checkProject } from "../../programs/commands/doctor.ts"
import { checkAccess, LiveTestRefused, liveTest } from "../../programs/commands/live/live-test.ts"
import { Project } from "../../services/project.ts"
import { exitCodes, UsageError } from "../launch.ts"
import { connectToClone } from "../wiring/connect.ts"
import { isCloud } from "../wiring/item-url.ts"

const { env } = process

/** A fault that plain `doctor` finds would only waste the test's cost. */
const planForClone = Effect.gen(function* () {
  const { findings, workflow } = yield* checkProject
  const fault = findings.find(({ level }) => level === "fault")
  if (fault)
    return yield* new LiveTestRefused({ message: `\`flightsteer doctor\` finds a fault to mend first. ${fault.text}` })
  const settings = yield* (yield* Project).settings()
  return yield* Effect.mapError(planLiveTest(settings, workflow), (message) => new LiveTestRefused({ message }))
}).pipe(Effect.provide(projectLayer({ directory: process.cwd(), env })))

/** The terminal stays in its own line mode, so Ctrl-C is a signal here too. The end of input is a no. */
const answer = Effect.async<string>((resume) => {
  const lines = createInterface({ input: process.stdin, terminal: false })
  process.stderr.write("Go on? [y/N] ")
  lines.once("line", (line) => resume(Effect.succeed(line))).once("close", () => resume(Effect.succeed("")))
  return Effect.sync(() => lines.close())
})

const askFirst = Effect.gen(function* () {
  if (!process.stdin.isTTY || !process.stderr.isTTY)
    return yield* new UsageError({
      message: "There is no terminal to ask in, so nothing was done. Add --yes to agree.",
    })
  if (!/^y(es)?$/i.test((yield* answer).trim())) return yield* new LiveTestRefused({ message: "Nothing was done." })
})

/** The plan and the progress go to stderr. Only the report goes to stdout, and it holds nothing private. */
export const handle = Effect.fn("flightsteer doctor --live")(function* (options: {
  readonly yes: boolean
  readonly repo: string | undefined
  readonly json: boolean
}) {
  const plan = yield* planForClone
  const { host, github } = yield* connectToClone(options.repo, env)
  const report = yield* Effect.gen(function* () {
    yield* checkAccess
    yield* Effect.logInfo(describePlan(plan, `${host}/${github.repository}`))
    if (!options.yes) yield* askFirst
    return yield* liveTest(plan)
  }).pipe(Effect.provide(Layer.merge(githubLayer(github), liveRepositoryLayer(github))))

  const about = { version: manifest.version, platform: isCloud(host) ? "GitHub" : "GitHub Enterprise Server" }
  yield* Effect.logInfo("The report holds no token, name or text of your repository. You can paste it into a bug.\n")
  yield* Console.log(
    options.json
      ? JSON.stringify({ ...about, ...report })
      : renderLiveReport(report, `Flightsteer ${about.version}: live checks on ${about.platform}`),
  )
  if (!report.ok) process.exitCode = exitCodes.failed
})
