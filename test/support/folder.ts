import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { onTestFinished } from "vitest"

/** A folder that holds these files until the test ends. A file that starts with `#!` is executable. */
export const folderWith = (files = {}) => {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "flightsteer test é-")))
  onTestFinished(() => rmSync(root, { recursive: true, force: true }))
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true })
    writeFileSync(join(root, name), content, { mode: String(content).startsWith("#!") ? 0o755 : 0o644 })
  }
  return root
}
