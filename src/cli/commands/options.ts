import { Args, Options } from "@effect/cli"
import { Option } from "effect"

export const optional = <A>(option: Options.Options<A>, description: string) =>
  option.pipe(Options.withDescription(description), Options.optional, Options.map(Option.getOrUndefined))

/** `value` stands for the option's text in the help. */
export const text = (name: string, value: string, description: string) =>
  optional(Options.withPseudoName(Options.text(name), value), description)

export const flag = (name: string, description: string) => Options.withDescription(Options.boolean(name), description)

export const itemArgument = Args.text({ name: "url" }).pipe(
  Args.withDescription('A pull request or an issue: its URL, owner/repo#12, or "#12" inside a clone.'),
)

export const jsonOption = flag("json", "Print one JSON value.")
