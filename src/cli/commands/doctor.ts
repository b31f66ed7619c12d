import { Command } from "@effect/cli"
import { Effect } from "effect"
import { UsageError } from "../launch.ts"
import { lazily } from "./lazily.ts"
import { flag, jsonOption, text } from "./options.ts"

export const doctor = Command.make(
  "doctor",
  {
    live: flag("live", "Try a steered review on a throw-away pull request. It states the cost, and asks."),
    yes: flag("yes", "With --live: do not ask."),
    repo: text("repo", "owner/name", "With --live: which of this clone's remotes to use."),
    json: jsonOption,
  },
  Effect.fnUntraced(function* (options) {
    if (options.live) return yield* lazily(() => import("../handlers/doctor-live.ts"))(options)
    if (options.yes || options.repo !== undefined)
      return yield* new UsageError({ message: "--yes and --repo go with --live. See `flightsteer doctor --help`." })
    return yield* lazily(() => import("../handlers/doctor.ts"))(options)
  }),
).pipe(Command.withDescription("Check the workflow, the harnesses, the sandbox, the agent's CLI and the key."))
