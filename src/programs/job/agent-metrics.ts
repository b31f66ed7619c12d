import { Clock, Effect, Ref } from "effect"
import { costOf } from "../../domain/agent/budget.ts"
import { count, type MetricEvent, type Metrics, noMetrics } from "../../domain/agent/metrics.ts"
import { addCost, noCost, type Work } from "../../domain/receipt/receipt.ts"

const make = Effect.gen(function* () {
  const at = Math.floor((yield* Clock.currentTimeMillis) / 1000)
  const metrics = yield* Ref.make(noMetrics)
  const earlier = yield* Ref.make<ReadonlyArray<Metrics>>([])
  /** A job has a second session only if it goes on after a stop. */
  const sessions = Effect.zipWith(Ref.get(earlier), Ref.get(metrics), (others, current) => [...others, current])
  return {
    current: Ref.get(metrics),
    record: (event: MetricEvent) => Ref.update(metrics, (counted) => count(counted, event)),
    jobCost: Effect.map(sessions, (all) => all.map(({ usage }) => costOf(usage)).reduce(addCost, noCost)),
    jobWork: Effect.map(
      sessions,
      (all): Work => ({
        at,
        start: all.find(({ start }) => start)?.start,
        steers: all.flatMap(({ steers }) => steers).length || undefined,
      }),
    ),
    /** Starts the count for a new session. */
    reset: Effect.flatMap(sessions, (all) => Effect.zipRight(Ref.set(earlier, all), Ref.set(metrics, noMetrics))),
  }
})

/** Counts the work of the agent's current session, and of the whole job. */
export class AgentMetrics extends Effect.Tag("flightsteer/AgentMetrics")<
  AgentMetrics,
  Effect.Effect.Success<typeof make>
>() {
  static readonly make = make
}
