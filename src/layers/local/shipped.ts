import { existsSync } from "node:fs"
import { dirname, join } from "node:path"
import { fileURLToPath } from "node:url"

const above = (folder: string, path: string): string | undefined => {
  if (existsSync(join(folder, path))) return join(folder, path)
  return dirname(folder) === folder ? undefined : above(dirname(folder), path)
}

/** Finds a file that ships with this code, which runs from the source, from a bundle or from a copy of the action. */
export const findShipped = (path: string): string | undefined => above(dirname(fileURLToPath(import.meta.url)), path)
