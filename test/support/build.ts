import { execFileSync } from "node:child_process"

/** Tests of whole processes run what is in dist/. */
export default () => void execFileSync(process.execPath, ["scripts/build.mjs"], { stdio: "inherit" })
