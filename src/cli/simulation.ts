import { Console, Effect } from "effect"
import { loadScenario } from "../testing/scenario/scenario-file.ts"
import { simulate } from "../testing/scenario/simulate.ts"
import { summary } from "../testing/scenario/timeline.ts"

export const runSimulate = Effect.fnUntraced(function* ({
  file,
  json,
}: {
  readonly file: string
  readonly json: boolean
}) {
  const { outcome, timeline } = yield* simulate(yield* loadScenario(file))
  yield* Console.log(json ? JSON.stringify(outcome) : [...timeline, "", summary(outcome)].join("\n"))
})
