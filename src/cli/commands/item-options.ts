import { Args, Options } from "@effect/cli"

export const itemArgument = Args.text({ name: "url" }).pipe(
  Args.withDescription('A pull request or an issue: its URL, owner/repo#12, or "#12" inside a clone.'),
)

export const stageOption = (description: string) =>
  Options.text("stage").pipe(Options.withPseudoName("NAME"), Options.withDescription(description), Options.optional)

export const waitOption = Options.boolean("wait").pipe(
  Options.withDescription("Follow the request until it has a fate."),
)

export const jsonOption = Options.boolean("json").pipe(Options.withDescription("Print one JSON value."))
