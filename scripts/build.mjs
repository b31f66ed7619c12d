// Builds dist/: the CLI, the action and the library. With --clean, nothing of an earlier build stays.
import { execFile } from "node:child_process"
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { promisify } from "node:util"
import { bundle, put, root } from "./bundle.mjs"

const dist = join(root, "dist")

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true }).filter((name) =>
    statSync(join(folder, name), { throwIfNoEntry: false })?.isFile(),
  )

const copy = (from, to) => {
  for (const name of filesIn(from)) put(join(to, name), readFileSync(join(from, name)))
}

/** A process that started from a recent build may still load that build's chunks, so those stay for now. */
const prune = () => {
  if (!existsSync(join(dist, "cli.js"))) return
  const recent = statSync(join(dist, "cli.js")).mtimeMs - 10 * 60_000
  for (const path of filesIn(dist).map((name) => join(dist, name))) {
    if (statSync(path, { throwIfNoEntry: false })?.mtimeMs < recent) rmSync(path, { force: true })
  }
}

/** CommonJS, because only a script can take a code cache on every Node that we support. */
const cli = async () => {
  const names = "[name]-[hash].cjs"
  const chunks = await bundle(
    join(dist, "chunks"),
    { input: "src/cli/main.ts" },
    { format: "cjs", dynamicImportInCjs: false, entryFileNames: names, chunkFileNames: names, minify: true },
  )
  const loader = readFileSync(join(root, "scripts/cli.js"), "utf8")
  put(join(dist, "cli.js"), loader.replace("MAIN_CHUNK", chunks.at(-1).fileName), 0o755)
}

/**
 * Whenever V8 compiles a function, it searches its module's exports one by one for each name. So `index.mjs` gives the
 * other chunks its hundreds of names through one export. They are constants, and no line moves.
 */
const oneExport = {
  name: "one-export",
  renderChunk: (code, { isEntry }) => {
    const renamed = /([\w$]+) as ([\w$]+)/g
    const give = (_, names) => `export const shared = () => ({${names.replace(renamed, "$2: $1")}});`
    const take = (_, names) =>
      `import { shared as fromIndex } from "./index.mjs"; const {${names.replace(renamed, "$1: $2")}} = fromIndex();`
    return {
      code: isEntry
        ? code.replace(/^export \{(.*)\};$/m, give)
        : code.replace(/^import \{(.*)\} from "\.\/index\.mjs";$/m, take),
      map: null,
    }
  },
}

/** Users commit these files, so their names hold no hash. Route and a job that skips load only `index.mjs`. */
const action = async () => {
  const folder = join(dist, "action")
  const chunks = await bundle(
    folder,
    { input: "src/cli/action.ts", preserveEntrySignatures: false, plugins: [oneExport] },
    {
      entryFileNames: "index.mjs",
      chunkFileNames: "[name].mjs",
      codeSplitting: {
        groups: [
          { name: "index", tags: ["$initial"] },
          {
            name: "mcp",
            test: /@modelcontextprotocol|node_modules\/zod\/|layers\/mcp\//,
            includeDependenciesRecursively: false,
          },
          { name: "agent", includeDependenciesRecursively: false },
        ],
      },
      minify: true,
    },
  )
  const stray = chunks
    .flatMap(({ moduleIds }) => moduleIds)
    .find((id) => ["testing", "simulator"].some((name) => id.startsWith(join(root, "src", name))))
  if (stray) throw new Error(`The action must not hold ${stray}`)
  put(join(folder, "action.yml"), readFileSync(join(root, "src/cli/action.yml")))
  put(join(folder, "version.txt"), `${JSON.parse(readFileSync(join(root, "package.json"))).version}\n`)
  copy(join(root, "stages"), join(folder, "stages"))
}

/** `effect` stays outside, so that a program which embeds ours shares one copy with it. */
const library = () =>
  bundle(
    join(dist, "lib"),
    { input: { index: "src/index.ts", testing: "src/testing/index.ts" }, external: /^effect(\/|$)/ },
    { chunkFileNames: "[name]-[hash].js" },
  )

const declarations = async () => {
  const folder = mkdtempSync(join(tmpdir(), "flightsteer-types-"))
  const tsc = join(root, "node_modules/typescript/bin/tsc")
  try {
    await promisify(execFile)(process.execPath, [
      tsc,
      "-p",
      join(root, "scripts/tsconfig.types.json"),
      "--outDir",
      folder,
    ])
    copy(folder, join(dist, "types"))
  } finally {
    rmSync(folder, { recursive: true })
  }
}

if (process.argv.includes("--clean")) rmSync(dist, { recursive: true, force: true })
prune()
for (const { status, reason } of await Promise.allSettled([declarations(), cli(), action(), library()])) {
  if (status === "fulfilled") continue
  console.error(reason.stdout || reason.message)
  process.exitCode = 1
}
