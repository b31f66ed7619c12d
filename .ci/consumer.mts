// A program that embeds the installed package. It must type-check, declarations included, and run.
import { strictEqual } from "node:assert"
import { Effect, Redacted } from "effect"
import { Forge, githubLayer } from "flightsteer"
import { memoryRepository, simulatedGitHub, virtualTime } from "flightsteer/testing"

const program = Effect.gen(function* () {
  const github = yield* simulatedGitHub({ repository: memoryRepository(), users: { ann: "write" } })
  const { number } = github.as("ann").openPull({ title: "Embedded" })
  const layer = githubLayer({
    repository: github.model.name,
    apiUrl: github.apiUrl(),
    fetch: github.fetch,
    token: Redacted.make(github.userToken("ann")),
    patience: "20 seconds",
  })
  const forge = yield* Effect.provide(Forge, layer)
  // @ts-expect-error: the types are real, and not `any`
  forge.item("one")
  return (yield* forge.item(number)).title
})

strictEqual(await Effect.runPromise(Effect.provide(program, virtualTime())), "Embedded")
