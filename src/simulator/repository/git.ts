import { execFileSync } from "node:child_process"
import { Option } from "effect"
import { shownLines } from "../../layers/workspace/patch.ts"
import { initialize } from "./history.ts"
import { fullRef, type Repository } from "./repository.ts"

const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`

const quoted = (path: string) => `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`

/** Makes a real bare repository in `directory`. The same calls in the same order give the same shas. */
export const gitRepository = ({
  directory,
  defaultBranch = "main",
}: {
  readonly directory: string
  readonly defaultBranch?: string
}): Repository => {
  // `env` finds git on the caller's PATH, and keeps the caller's own git settings away from it.
  const clean = ["-c", 'exec env -i PATH="$PATH" GIT_CONFIG_NOSYSTEM=1 GIT_LITERAL_PATHSPECS=1 git "$@"', "git"]
  const run = (args: ReadonlyArray<string>, input: string | Uint8Array = "") =>
    execFileSync("sh", [...clean, `--git-dir=${directory}`, ...args], { input, stdio: "pipe", maxBuffer: 2 ** 30 })
  const git = (...args: ReadonlyArray<string>) => run(args).toString()
  const ask = (...args: ReadonlyArray<string>) => Option.getOrUndefined(Option.liftThrowable(git)(...args))?.trim()
  const tip = (ref: string) => ask("rev-parse", "--verify", "--quiet", fullRef(ref))
  const records = (output: string) => output.split("\0").slice(0, -1)
  let seconds = 1_700_000_000

  git("init", "--bare", "--template=", `--initial-branch=${defaultBranch}`, directory)
  // As on GitHub, a commit can be fetched by its sha even when no ref leads to it.
  git("config", "uploadpack.allowAnySHA1InWant", "true")

  return initialize({
    defaultBranch,
    git: (args, input) => run(args, input).toString(),
    tip,
    mergeBase: (one, other) => ask("merge-base", one, other),
    setRef: (ref, sha) => void git("update-ref", fullRef(ref), sha),
    deleteRef: (ref) => void git("update-ref", "-d", fullRef(ref)),
    files: (sha) => {
      const entries = records(git("ls-tree", "-r", "-z", sha)).filter((entry) => entry.slice(7, 11) === "blob")
      const blobs = run(
        ["cat-file", "--batch=%(objectsize)"],
        entries.map((entry) => `${entry.slice(12, 52)}\n`).join(""),
      )
      let end = -1
      return Object.fromEntries(
        entries.map((entry) => {
          const start = blobs.indexOf("\n", end + 1) + 1
          end = start + Number(blobs.toString("latin1", end + 1, start))
          return [entry.slice(53), blobs.toString("utf8", start, end)]
        }),
      )
    },
    file: (sha, path) => Option.getOrUndefined(Option.liftThrowable(git)("cat-file", "blob", `${sha}:${path}`)),
    commit: ({ ref, parents = [tip(ref) ?? defaultBranch], files, message }) => {
      const script = [
        `commit ${fullRef(ref)}\nmark :1\ncommitter Author <author@example.com> ${seconds++} +0000\n${data(message)}`,
        ...parents.map((parent, index) => `${index === 0 ? "from" : "merge"} ${parent}^0\n`),
        ...Object.entries(files).map(([path, content]) =>
          content === null ? `D ${quoted(path)}\n` : `M 100644 inline ${quoted(path)}\n${data(content)}`,
        ),
        "\nget-mark :1\n",
      ]
      return run(["fast-import", "--quiet", "--force"], script.join("")).toString().trim()
    },
    log: (base, head) =>
      records(git("log", "-z", "--reverse", "--date-order", "--format=%H%B", `${base}..${head}`, "--")).map(
        (entry) => ({
          sha: entry.slice(0, 40),
          message: entry.slice(40).trimEnd(),
        }),
      ),
    showsLine: (base, head, path, line, from = line) =>
      shownLines(ask("diff", `${base}...${head}`, "--", path) ?? "").some(
        ([first, last]) => first <= from && line <= last,
      ),
  })
}
