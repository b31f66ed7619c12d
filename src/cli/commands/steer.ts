import { Args, Command } from "@effect/cli"
import { Effect } from "effect"
import { itemArgument, jsonOption, stageOption, waitOption } from "./item-options.ts"

export const steer = Command.make(
  "steer",
  {
    url: itemArgument,
    text: Args.text({ name: "text" }).pipe(
      Args.withDescription("What the agent should do, or - to read it from stdin."),
    ),
    stage: stageOption("By default review for a pull request, and triage for an issue."),
    wait: waitOption,
    json: jsonOption,
  },
  (options) =>
    Effect.flatMap(
      Effect.promise(() => import("../request.ts")),
      ({ runSteer }) => runSteer(options),
    ),
).pipe(Command.withDescription("Send an instruction to a stage. It reaches a live run, or starts one."))
