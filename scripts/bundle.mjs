import { existsSync, mkdirSync, readFileSync, renameSync, utimesSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { fileURLToPath } from "node:url"
import { build } from "rolldown"
import { forStackTraces } from "./source-map.mjs"

export const root = dirname(dirname(fileURLToPath(import.meta.url)))

/** Replaces a file in one step, so that a running process never reads half of it. */
export const put = (path, content, mode = 0o644) => {
  if (existsSync(path) && readFileSync(path).equals(Buffer.from(content)))
    return utimesSync(path, new Date(), new Date())
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(`${path}.${process.pid}.tmp`, content, { mode })
  renameSync(`${path}.${process.pid}.tmp`, path)
}

/** Importing a built-in runs all of its lazy getters, and for `node:http` that loads undici. Requiring it does not. */
const requireBuiltIns = {
  name: "require-built-ins",
  resolveId: {
    filter: { id: /^node:(?!module$)/ },
    handler: (id, _, { kind }) => (kind === "import-statement" ? `\0${id}.cjs` : undefined),
  },
  load: {
    filter: { id: /node:.*\.cjs$/ },
    handler: (id) => `module.exports = process.getBuiltinModule("${id.slice(1, -4)}")`,
  },
}

/** We call only `octokit.request`. This plugin would build its table of a thousand other methods at every start. */
const withoutEndpointMethods = {
  name: "without-endpoint-methods",
  load: {
    filter: { id: /plugin-rest-endpoint-methods\/dist-src\/index\.js$/ },
    handler: () => "export const legacyRestEndpointMethods = () => ({})",
  },
}

/** Over a third of the price table is prose about each model, which no calculation reads. */
const withoutPriceNotes = {
  name: "without-price-notes",
  transform: {
    filter: { id: /genai-prices\/dist\/index\.js$/ },
    handler: (code) => ({
      code: code.replace(/^ {8}(?:name|description|price_comments|context_window): (?:(["']).*\1|[\de]+),$/gm, ""),
      map: null,
    }),
  },
}

/**
 * Bundles for Node into a folder, entries last, and gives the chunks. An import that is not found is an error.
 * A minified chunk gets a source map.
 */
export const bundle = async (folder, options, output = {}) => {
  const built = await build({
    cwd: root,
    platform: "node",
    transform: { target: "node20" },
    // Without these, some packages resolve to a CommonJS build, which cannot be shaken and is slower to load.
    resolve: { mainFields: ["module", "main"], alias: { yaml: join(root, "node_modules/yaml/browser/index.js") } },
    // node-fetch loads these for their side effects, which add web streams and `DOMException` to a Node that lacks them.
    treeshake: { moduleSideEffects: [{ test: /node_modules\/(fetch-blob|node-domexception)\//, sideEffects: false }] },
    onLog: (level, log, handle) => handle(log.code === "UNRESOLVED_IMPORT" ? "error" : level, log),
    // One source makes three bundles, and an import that is lazy for one may be needed at once in another.
    checks: { pluginTimings: false, ineffectiveDynamicImport: false },
    ...options,
    plugins: [
      withoutEndpointMethods,
      withoutPriceNotes,
      ...(output.format === "cjs" ? [] : [requireBuiltIns]),
      ...(options.plugins ?? []),
    ],
    write: false,
    // Node decodes a source faster if it is ASCII, and V8 then keeps it in half the memory.
    output: { format: "esm", strict: true, charset: "ascii", sourcemap: output.minify ? "hidden" : false, ...output },
  })
  const chunks = built.output.filter(({ type }) => type === "chunk").toSorted((a, b) => a.isEntry - b.isEntry)
  for (const { fileName, code, map } of chunks) {
    if (map) put(join(folder, `${fileName}.map`), forStackTraces(map))
    put(join(folder, fileName), code)
  }
  return chunks
}
