import { spawn } from "node:child_process"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"
import { onTestFinished } from "vitest"

export const emptyFolder = () => {
  const folder = mkdtempSync(join(tmpdir(), "cli-"))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

/** Starts a built file with nothing of this process's environment but its PATH. */
export const start = (file, args, { env = {}, cwd = emptyFolder(), stdin = "" } = {}) => {
  const child = spawn(process.execPath, [resolve(file), ...args], { cwd, env: { PATH: process.env.PATH, ...env } })
  const printed = { stdout: "", stderr: "" }
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (printed[name] += text))
  child.stdin.on("error", () => {}).end(stdin)
  return { child, done: new Promise((done) => child.on("close", (code) => done({ code, ...printed }))) }
}

export const flightsteer = (args, options) => start("dist/cli.js", args, options).done
