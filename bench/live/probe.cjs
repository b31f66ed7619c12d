// Preloaded into a job's process. As that exits, it writes what it used to the file that BENCH_PROBE names.
const { readFileSync, writeFileSync } = require("node:fs")

const time = () => performance.timeOrigin + performance.now()
const used = { startedAt: performance.timeOrigin, children: 0, gitMs: 0 }
const git = { running: 0, since: 0 }

// A child is announced before it has a name.
require("node:diagnostics_channel").subscribe("child_process", ({ process: child }) => {
  used.children++
  child.once("spawn", () => {
    if (child.spawnfile !== "git") return
    if (git.running++ === 0) git.since = time()
    child.once("exit", () => {
      if (--git.running === 0) used.gitMs += time() - git.since
    })
  })
})

process.on("exit", () => {
  const { user, system } = process.cpuUsage()
  // Not `maxRSS`, which a process inherits from the one that started it.
  const peakMB = (/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1] * 1024) / 1e6
  const totals = { wallMs: performance.now(), cpuMs: (user + system) / 1000, peakMB }
  writeFileSync(process.env.BENCH_PROBE, JSON.stringify({ ...used, ...totals }))
})
