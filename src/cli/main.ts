import { CliConfig, Command, CommandDescriptor } from "@effect/cli"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as NodePath from "@effect/platform-node/NodePath"
import * as NodeTerminal from "@effect/platform-node/NodeTerminal"
import { Array as Arr, Console, Effect, Layer } from "effect"
import manifest from "../../package.json" with { type: "json" }
import { sortWords } from "./arguments.ts"
import { commands } from "./commands/index.ts"
import { commandHelp, nameOf, overview, paragraphs, parameters } from "./help.ts"
import { launch, UsageError } from "./launch.ts"

const root = Command.make("flightsteer").pipe(Command.withSubcommands(commands))

const config = CliConfig.make({ showBuiltIns: false, isCaseSensitive: true, autoCorrectLimit: 0 })

const misuse = (problem: string, name = "") =>
  new UsageError({ message: `${problem.replace(/\.$/, "")}. See \`flightsteer ${name && `${name} `}--help\`.` })

const completions = Effect.fnUntraced(function* (shell = "") {
  const script = new Map([
    ["bash", Command.getBashCompletions],
    ["fish", Command.getFishCompletions],
    ["zsh", Command.getZshCompletions],
  ]).get(shell)
  if (script === undefined) return yield* misuse("--completions takes bash, fish or zsh")
  // @effect/cli lists two options of its own that we do not serve. Fish and zsh give each a line.
  const lines = (yield* script(root, "flightsteer")).filter((line) => !/(?:-l |'--)(?:wizard|log-level)/.test(line))
  yield* Console.log(lines.join("\n").replace(/ --(?:wizard|log-level)/g, ""))
})

const main = Effect.fnUntraced(function* ([first = "--help", ...rest]: ReadonlyArray<string>) {
  if (first === "--version") return yield* Console.log(manifest.version)
  if (first === "--completions") return yield* completions(rest[0])
  const wantsHelp = ["help", "--help", "-h"].includes(first)
  const name = wantsHelp ? rest[0] : first
  const command = commands.find((command) => nameOf(command) === name)
  if (command === undefined)
    return yield* wantsHelp ? Console.log(overview(config)) : misuse(`There is no command ${first}`)

  if (wantsHelp || Arr.takeWhile(rest, (word) => word !== "--").some((word) => word === "--help" || word === "-h")) {
    return yield* Console.log(commandHelp(command, config))
  }

  const terms = parameters(command, config).map(([term]) => term)
  const words = yield* Effect.mapError(sortWords(rest, terms), (problem) => misuse(problem, first))
  const parsed = yield* CommandDescriptor.parse(root.descriptor, ["flightsteer", first, ...words], config).pipe(
    Effect.mapError(({ error }) => misuse(paragraphs(error).join(" "), first)),
  )
  if (parsed._tag === "BuiltIn") return yield* misuse("That option does not go with a command", first)
  const [extra] = parsed.leftover
  if (extra !== undefined) return yield* misuse(`Did not expect ${extra}. Quote text that has spaces`, first)
  yield* root.handler(parsed.value)
})

launch(
  Effect.provide(main(process.argv.slice(2)), Layer.mergeAll(NodeFileSystem.layer, NodePath.layer, NodeTerminal.layer)),
  (line) => process.stderr.write(`flightsteer: ${line}\n`),
)
