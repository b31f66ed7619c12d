import { describe, it } from "@effect/vitest"
import { Effect } from "effect"
import { Move } from "../../../src/testing/scripted-model.ts"
import { inEveryMode, ofKind } from "./modes.ts"
import { startAgent } from "./rig.ts"

const noCredit = {
  openai: { status: 429, type: "insufficient_quota", message: "You exceeded your current quota" },
  anthropic: { status: 400, message: "Your credit balance is too low to access the Anthropic API." },
}

// The CLIs spend most of this time waiting to retry.
describe.concurrent("a model that refuses", () =>
  inEveryMode((agent, { apis: [api] }) => {
    const refusals = {
      "bad-key": { status: 401, type: "authentication_error", message: "invalid x-api-key" },
      "no-credit": noCredit[api],
      "rate-limit": { status: 429, type: "rate_limit_error", message: "Slow down" },
    }
    for (const [cause, refusal] of Object.entries(refusals))
      it.scopedLive(`fails the turn as ${cause}`, ({ expect }) =>
        Effect.gen(function* () {
          const env = cause === "rate-limit" ? { CLAUDE_CODE_MAX_RETRIES: "1" } : {}
          const { finish } = yield* startAgent({ agent, env, script: () => () => Move.Fail(refusal) })
          expect(ofKind(yield* finish, "TurnFailed")).toMatchObject([{ cause }])
        }),
      )
  }))
