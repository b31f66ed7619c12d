// Makes a release of the last commit: the action as the tag vVERSION, and the npm package as a tarball. It pushes
// nothing. The same commit and repository always give the same tagged commit and the same tarball.
import { execFileSync } from "node:child_process"
import { cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { root } from "./bundle.mjs"

const run = (program, args, options) => execFileSync(program, args, { cwd: root, encoding: "utf8", ...options }).trim()

// Nothing of this machine may show in the release: neither its file modes nor these settings of git's.
process.umask(0o022)
const settings = [
  "core.autocrlf=false",
  "core.eol=lf",
  "core.attributesFile=",
  "i18n.commitEncoding=UTF-8",
  "i18n.logOutputEncoding=UTF-8",
  "log.showSignature=false",
]
const git = (args, env) =>
  run("git", [...settings.flatMap((setting) => ["-c", setting]), ...args], { env: { ...process.env, ...env } })

const refuse = (message) => {
  console.error(message)
  process.exit(1)
}

const repository = process.argv[2] ?? process.env.GITHUB_REPOSITORY ?? ""
if (!/^[\w-]+\/[\w.-]+$/.test(repository))
  refuse("Name the repository that will hold the tag: npm run release -- OWNER/REPO")
if (run("git", ["status", "--porcelain"])) refuse("A release is made of a commit. Commit or remove your changes first.")

const { scripts: _scripts, devDependencies: _tools, ...manifest } = JSON.parse(readFileSync(join(root, "package.json")))
const tag = `v${manifest.version}`

// The bundles hold the path from here to node_modules, so it must be the same in every clone.
const scratch = join(root, ".bundled/release")
const source = join(scratch, "source")
const clear = () => rmSync(scratch, { recursive: true, force: true })
process.on("exit", clear)

/** Builds a fresh checkout, which holds none of the files that git ignores. */
const build = () => {
  clear()
  git(["checkout-index", "--all", `--prefix=${source}/`])
  symlinkSync(join(root, "node_modules"), join(source, "node_modules"))
  run(process.execPath, ["scripts/build.mjs"], { cwd: source })
}

const gather = (name, paths) => {
  for (const [from, to = from] of paths) cpSync(join(source, from), join(scratch, name, to), { recursive: true })
  return join(scratch, name)
}

/** It has no parent, so that it holds the action alone. Its author and its time are those of the source's commit. */
const commitAction = () => {
  const folder = gather("action", [["dist/action", "."], ["schemas"], ["LICENSE"]])
  const [built, name, email, date] = git(["show", "--no-patch", "--format=%H%n%an%n%ae%n%aI"]).split("\n")
  const env = { GIT_INDEX_FILE: join(scratch, "index"), GIT_WORK_TREE: folder }
  for (const role of ["AUTHOR", "COMMITTER"])
    Object.assign(env, { [`GIT_${role}_NAME`]: name, [`GIT_${role}_EMAIL`]: email, [`GIT_${role}_DATE`]: date })
  git(["add", "--all", "--force"], env)
  const message = `Flightsteer ${manifest.version}\n\nBuilt from ${built}.`
  return git(["commit-tree", "--no-gpg-sign", "-m", message, git(["write-tree"], env)], env)
}

/** Only the package gets the address. A build in a clone copies the action. */
const pack = (address) => {
  const listed = [...manifest.files.filter((path) => !path.startsWith("!")), "README.md", "CHANGELOG.md", "LICENSE"]
  const folder = gather(
    "package",
    listed.map((path) => [path]),
  )
  writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`)
  writeFileSync(join(folder, "dist/action/address.txt"), `${address}\n`)
  return run("npm", ["pack", "--loglevel", "error", "--pack-destination", root], { cwd: folder })
}

build()
const commit = commitAction()
const tagged = git(["tag", "--list", tag, "--format=%(objectname)"])
if (tagged && tagged !== commit) refuse(`The tag ${tag} is another build. Raise the version in package.json.`)
if (!tagged) git(["tag", "--no-sign", tag, commit])

const address = `${repository}@${commit}`
console.log(JSON.stringify({ tag, address, package: pack(address) }))
