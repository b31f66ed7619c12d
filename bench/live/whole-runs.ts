import { homedir } from "node:os"
import { join } from "node:path"
import { Array as Arr, Effect, Record } from "effect"
import { makeRig, type Plan, reportOn, standIn } from "./rig.ts"

/** One review by the stand-in. The runner's own time is its process's, less the time in which git or the agent ran. */
export const review = Effect.fnUntraced(function* (plan: Plan) {
  const rig = yield* makeRig(standIn(plan))
  const pull = rig.author.openPull({ lines: 300 })
  const { wallMs, gitMs, cpuMs, peakMB } = yield* Arr.head(yield* rig.finish)
  return { ownMs: wallMs - gitMs - reportOn(pull).livedMs, cpuMs, peakMB }
}, Effect.scoped)

/** A job has a home of its own, and so an empty npm cache. It must still find this machine's registry. */
const registry = {
  npm_config_userconfig: join(homedir(), ".npmrc"),
  ...Record.filter(process.env, (_, name) =>
    /^(npm_config_(registry|userconfig)|(https?|no)_proxy|node_extra_ca_certs)$/i.test(name),
  ),
}

/** From the start of a job's process to the real Claude Code's first request, with an empty cache and then a full one. */
export const firstRequest = Effect.gen(function* () {
  const rig = yield* makeRig({}, registry)
  const once = Effect.gen(function* () {
    rig.author.openPull({ lines: 300 })
    const agent = yield* rig.nextAgent
    yield* agent.submits((head) => ({ action: "comment", head_sha: head, body: "Sound.", findings: [] }))
    const { startedAt, peakMB } = yield* Arr.last(yield* rig.finish)
    return { ms: (yield* Arr.head(agent.journal.messages)).sentAt - startedAt, peakMB }
  })
  return { empty: yield* once, cached: yield* once }
}).pipe(Effect.scoped)
