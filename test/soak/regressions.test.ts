import { Effect } from "effect"
import { expect, it } from "vitest"
import { trial } from "../../bench/soak/trial.ts"
import regressions from "./regressions.json"

it.each(regressions)("$about", async ({ setup = {}, steps, sees }) => {
  const { violations, seen } = await Effect.runPromise(trial({ setup, steps }))
  expect(violations).toEqual([])
  expect(seen).toMatchObject(sees)
})
