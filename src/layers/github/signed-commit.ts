import { isUtf8 } from "node:buffer"
import { Effect, Schema } from "effect"
import { parentsOf, type TreeEdit } from "../../domain/item/diff.ts"
import { type Branches, describeMoved } from "../../services/branches.ts"
import { ForgeError } from "../../services/forge.ts"
import { body, type Transport } from "./transport.ts"

const git = "/repos/{owner}/{repo}/git"

const Made = Schema.Struct({ sha: Schema.String })
const Commit = Schema.Struct({ sha: Schema.String, tree: Made })
const Signed = Schema.Struct({
  sha: Schema.String,
  verification: Schema.Struct({ verified: Schema.Boolean, reason: Schema.String }),
})

/** Each blob of its own costs a request, so text of up to this many bytes goes into the tree's. */
const inlineLimit = 64 * 1024

const isInline = (content: Uint8Array) =>
  content.length > 0 && content.length <= inlineLimit && isUtf8(content) && !content.includes(0)

const refused = (message: string) => new ForgeError({ reason: "refused", message })

/** Through REST, since GraphQL's `createCommitOnBranch` knows no file modes and no second parent. */
export const signedCommit = (
  { send, write }: Transport,
  tipOf: (branch: string) => Effect.Effect<string | undefined, ForgeError>,
): Branches["signedCommit"] =>
  Effect.fnUntraced(function* (change, edits, { branch, message, isNew, as = "publisher" }) {
    const request = { what: `commit to ${branch} through the API`, needs: "contents: write", as }
    const create = <A, I>(kind: string, json: object, answer: Schema.Schema<A, I>) =>
      send({ ...request, route: `POST ${git}/${kind}`, json }, body(answer))

    const entryOf = Effect.fnUntraced(function* ({ path, mode, id, content }: TreeEdit) {
      const entry = { path, mode, type: mode === "160000" ? "commit" : "blob" }
      if (content === undefined) return { ...entry, sha: id ?? null }
      const bytes = Buffer.from(content)
      if (isInline(bytes)) return { ...entry, content: bytes.toString() }
      return { ...entry, ...(yield* create("blobs", { content: bytes.toString("base64"), encoding: "base64" }, Made)) }
    })

    const parent = yield* send(
      { ...request, route: `GET ${git}/commits/{sha}`, params: { sha: change.parent } },
      body(Commit),
    )
    const entries = yield* Effect.forEach(edits, entryOf)
    const tree =
      entries.length === 0 ? parent.tree : yield* create("trees", { base_tree: parent.tree.sha, tree: entries }, Made)
    if (tree.sha !== change.tree) return yield* refused("GitHub's API made other files than the agent's.")

    // GitHub signs a bot's commit only if it names no author and no committer.
    const { sha, verification } = yield* create(
      "commits",
      { message, tree: tree.sha, parents: parentsOf(change) },
      Signed,
    )
    if (!verification.verified) return yield* refused(`GitHub did not sign the commit: ${verification.reason}.`)

    // Also when GitHub would take the update: it would undo a rewind of the branch.
    const tip = yield* tipOf(branch)
    if (tip === undefined ? !isNew : tip !== change.parent) return yield* refused(describeMoved(branch))
    const move = write({
      ...request,
      route: `PATCH ${git}/refs/{ref}`,
      params: { ref: `heads/${branch}` },
      json: { sha },
    })
    const begin = write({ ...request, route: `POST ${git}/refs`, json: { ref: `refs/heads/${branch}`, sha } })
    // A retry finds the branch there, if only the answer to the first try was lost.
    yield* Effect.catchAll(tip === undefined ? begin : move, (error) =>
      Effect.filterOrFail(
        tipOf(branch),
        (now) => now === sha,
        () => error,
      ),
    )
    return sha
  })
