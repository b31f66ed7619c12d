import { CliConfig, Command, CommandDescriptor } from "@effect/cli"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as NodePath from "@effect/platform-node/NodePath"
import * as NodeTerminal from "@effect/platform-node/NodeTerminal"
import { Array as Arr, Console, Effect, Layer } from "effect"
import manifest from "../../package.json" with { type: "json" }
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
  yield* Console.log((yield* script(root, "flightsteer")).join("\n"))
})

const main = Effect.fnUntraced(function* ([first = "--help", ...rest]: ReadonlyArray<string>) {
  if (first === "--version") return yield* Console.log(manifest.version)
  if (first === "--completions") return yield* completions(rest[0])
  const wantsHelp = ["help", "--help", "-h"].includes(first)
  const name = wantsHelp ? rest[0] : first
  const command = commands.find((command) => nameOf(command) === name)
  if (command === undefined)
    return yield* wantsHelp ? Console.log(overview(config)) : misuse(`There is no command ${first}`)

  const flags = Arr.takeWhile(rest, (word) => word !== "--").flatMap(
    (word) => /^--?[a-z][\w-]*(?==|$)/i.exec(word) ?? [],
  )
  if (wantsHelp || flags.includes("--help") || flags.includes("-h"))
    return yield* Console.log(commandHelp(command, config))
  // The parser would take a mistyped option for an argument, and `steer` would post it.
  const known = parameters(command, config).flatMap(([term]) => term.split(/[\s(),]+/))
  const unknown = flags.find((flag) => !known.includes(flag))
  if (unknown !== undefined) return yield* misuse(`There is no option ${unknown}`, first)

  const parsed = yield* CommandDescriptor.parse(root.descriptor, ["flightsteer", first, ...rest], config).pipe(
    Effect.mapError(({ error }) => misuse(paragraphs(error).join(" "), first)),
  )
  if (parsed._tag === "BuiltIn") return yield* misuse("That option does not go with a command", first)
  if (parsed.leftover.length > 0)
    return yield* misuse(`Unexpected argument ${parsed.leftover[0]}. Quote text that has spaces`, first)
  yield* root.handler(parsed.value)
})

launch(
  Effect.provide(main(process.argv.slice(2)), Layer.mergeAll(NodeFileSystem.layer, NodePath.layer, NodeTerminal.layer)),
  (line) => process.stderr.write(`flightsteer: ${line}\n`),
)
