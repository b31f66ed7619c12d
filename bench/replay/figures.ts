import { Number as Num } from "effect"
import { quantile } from "../quantile.ts"
import type { Observation } from "./observe.ts"
import type { PolicyName } from "./policies.ts"

const seconds = (samples: ReadonlyArray<number>, rank: number) => {
  const sample = quantile(samples, rank)
  return sample === null ? null : Num.round(sample, 1)
}

export const figuresOf = (all: ReadonlyArray<Observation>) => {
  const sum = (key: Exclude<keyof Observation, "waits" | "steerDelays" | "faults">) =>
    Math.round(Num.sumAll(all.map((one) => one[key])))
  const waits = all.flatMap((one) => one.waits)
  const delays = all.flatMap((one) => one.steerDelays)
  return {
    agentSeconds: sum("agentSeconds"),
    coldStarts: sum("coldStarts"),
    results: sum("results"),
    staleResults: sum("staleResults"),
    waitP50: seconds(waits, 0.5),
    waitP90: seconds(waits, 0.9),
    steerDelayP50: seconds(delays, 0.5),
    countedRequests: sum("countedRequests"),
    graphqlRequests: sum("graphqlRequests"),
  }
}

export type Figures = ReturnType<typeof figuresOf>

export type Comparison = Record<PolicyName, Figures>

export const tableRow = (figures: Figures, cancel: Figures) => ({
  "agent h": Num.round(figures.agentSeconds / 3600, 1),
  "of cancel": Num.round(figures.agentSeconds / cancel.agentSeconds, 3),
  "cold starts": figures.coldStarts,
  results: figures.results,
  stale: figures.staleResults,
  "wait p50 s": figures.waitP50,
  "wait p90 s": figures.waitP90,
  "steer delay s": figures.steerDelayP50,
  REST: figures.countedRequests,
  GraphQL: figures.graphqlRequests,
})
