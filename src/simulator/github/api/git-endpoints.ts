/** A branch's commits and rules, and the API for git's own objects, which needs a real repository. */
import { Either, Schema } from "effect"
import { fullRef } from "../../repository/repository.ts"
import { followBranches } from "../item-changes.ts"
import { closeItem } from "../item-life.ts"
import type { Model } from "../model.ts"
import { bodyOf, type Endpoints, found, type Incoming, listing, permit, refusal, reply } from "./endpoint.ts"
import { repositoryUrl, timestamp } from "./repository-json.ts"

const Entry = Schema.Struct({
  path: Schema.String,
  mode: Schema.Literal("100644", "100755", "160000", "120000"),
  type: Schema.Literal("blob", "commit"),
  sha: Schema.optional(Schema.NullOr(Schema.String)),
  content: Schema.optional(Schema.String),
})
const Person = Schema.optional(Schema.Struct({ name: Schema.String, email: Schema.String }))

const newBlob = bodyOf(
  Schema.Struct({ content: Schema.String, encoding: Schema.optional(Schema.Literal("utf-8", "base64")) }),
)
const newTree = bodyOf(Schema.Struct({ base_tree: Schema.String, tree: Schema.NonEmptyArray(Entry) }))
const newCommit = bodyOf(
  Schema.Struct({
    message: Schema.String,
    tree: Schema.String,
    parents: Schema.Array(Schema.String),
    author: Person,
    committer: Person,
  }),
)
const newRef = bodyOf(Schema.Struct({ ref: Schema.String, sha: Schema.String }))
const movedRef = bodyOf(Schema.Struct({ sha: Schema.String, force: Schema.optional(Schema.Boolean) }))

const gitOf = (incoming: Incoming, access: "read" | "write") =>
  Either.andThen(permit(incoming, "contents", access), found(incoming.model.repository.git))

const objectJson = (model: Model, kind: string, sha: string) => ({
  sha,
  url: `${repositoryUrl(model)}/git/${kind}/${sha}`,
})

export const isSigned = ({ repository }: Model, sha: string): boolean =>
  /^(?:.+\n)*gpgsig /.test(repository.git?.(["cat-file", "commit", sha]) ?? "")

const commitJson = (model: Model, sha: string, message: string, tree = sha) => {
  const person = { name: "Author", email: "author@example.com", date: timestamp(model.now()) }
  const verified = isSigned(model, sha)
  return {
    ...objectJson(model, "commits", sha),
    ...{ node_id: `C_${sha}`, html_url: `${model.serverUrl}/${model.name}/commit/${sha}` },
    ...{ message, author: person, committer: person, tree: objectJson(model, "trees", tree), parents: [] },
    verification: {
      verified,
      reason: verified ? "valid" : "unsigned",
      signature: null,
      payload: null,
      verified_at: null,
    },
  }
}

const setRef = ({ model, grant }: Incoming, ref: string, sha: string, status: number) => {
  if (model.faults.signatures === "protection" && !isSigned(model, sha))
    return refusal(422, "Commits must have verified signatures.")
  model.repository.setRef(ref, sha)
  followBranches(model, grant)
  const object = { ...objectJson(model, "commits", sha), type: "commit" }
  return reply(status, { ref, node_id: `REF_${sha}`, url: `${repositoryUrl(model)}/git/${ref}`, object })
}

export const gitEndpoints: Endpoints = {
  // It lists only the commits that the default branch lacks, or else the tip.
  "GET /commits": (incoming) =>
    Either.gen(function* () {
      const { model, query } = incoming
      const { repository } = model
      yield* permit(incoming, "contents", "read")
      const tip = yield* found(repository.tip(query.get("sha") ?? repository.defaultBranch))
      const own = repository.log(repository.defaultBranch, tip).toReversed()
      return listing(incoming, own.length > 0 ? own : [{ sha: tip, message: "" }], ({ sha, message }) => {
        const commit = commitJson(model, sha, message)
        return {
          ...commit,
          comments_url: commit.url,
          commit: { ...commit, comment_count: 0 },
          author: null,
          committer: null,
        }
      })
    }),

  "GET /rules/branches/{branch}": ({ model, params }) => {
    const applies = model.faults.signatures === "ruleset" && params.branch === model.repository.defaultBranch
    return Either.right(reply(200, applies ? [{ type: "required_signatures", ruleset_id: 1 }] : []))
  },

  "GET /git/commits/{commit}": (incoming) =>
    Either.map(gitOf(incoming, "read"), (git) => {
      const { commit = "" } = incoming.params
      const shown = git(["log", "-1", "--format=%T%B", "--end-of-options", commit])
      return reply(200, commitJson(incoming.model, commit, shown.slice(40).trimEnd(), shown.slice(0, 40)))
    }),

  "POST /git/blobs": (incoming) =>
    Either.map(Either.all([gitOf(incoming, "write"), newBlob(incoming)]), ([git, { content, encoding }]) => {
      const sha = git(["hash-object", "-w", "--stdin"], Buffer.from(content, encoding)).trim()
      return reply(201, objectJson(incoming.model, "blobs", sha))
    }),

  "POST /git/trees": (incoming) =>
    Either.map(Either.all([gitOf(incoming, "write"), newTree(incoming)]), ([git, { base_tree, tree }]) => {
      const lines = tree.map(({ path, mode, sha, content = "" }) =>
        sha === null
          ? `0 ${"0".repeat(40)}\t${path}\0`
          : `${mode} ${sha ?? git(["hash-object", "-w", "--stdin"], content).trim()}\t${path}\0`,
      )
      git(["read-tree", base_tree])
      git(["update-index", "-z", "--index-info"], lines.join(""))
      return reply(201, {
        ...objectJson(incoming.model, "trees", git(["write-tree"]).trim()),
        truncated: false,
        tree: [],
      })
    }),

  // GitHub signs for a bot, and only if the request names nobody.
  "POST /git/commits": (incoming) =>
    Either.map(Either.all([gitOf(incoming, "write"), newCommit(incoming)]), ([git, given]) => {
      const { model, grant } = incoming
      const signs = grant.kind !== "person" && given.author === undefined && given.committer === undefined
      const stamp = `<noreply@github.com> ${Math.floor(model.now() / 1000)} +0000`
      const header = [
        `tree ${given.tree}`,
        ...given.parents.map((parent) => `parent ${parent}`),
        `author ${grant.login} ${stamp}`,
        `committer GitHub ${stamp}`,
        ...(signs ? ["gpgsig -----BEGIN PGP SIGNATURE-----\n \n simulated\n -----END PGP SIGNATURE-----"] : []),
      ]
      const sha = git(
        ["hash-object", "-t", "commit", "-w", "--stdin"],
        `${header.join("\n")}\n\n${given.message}`,
      ).trim()
      return reply(201, commitJson(model, sha, given.message, given.tree))
    }),

  "POST /git/refs": (incoming) =>
    Either.map(Either.all([permit(incoming, "contents", "write"), newRef(incoming)]), ([, { ref, sha }]) =>
      incoming.model.repository.tip(ref) === undefined
        ? setRef(incoming, ref, sha, 201)
        : refusal(422, "Reference already exists"),
    ),

  "PATCH /git/refs/{ref}": (incoming) =>
    Either.map(Either.all([permit(incoming, "contents", "write"), movedRef(incoming)]), ([, { sha, force }]) => {
      const { repository } = incoming.model
      const ref = `refs/${incoming.params.ref}`
      const tip = repository.tip(ref)
      if (tip === undefined) return refusal(422, "Reference does not exist")
      return force || repository.mergeBase(tip, sha) === tip
        ? setRef(incoming, ref, sha, 200)
        : refusal(422, "Update is not a fast forward")
    }),

  // This closes the branch's pull requests.
  "DELETE /git/refs/{ref}": (incoming) =>
    Either.map(permit(incoming, "contents", "write"), () => {
      const { model, grant, params } = incoming
      const ref = `refs/${params.ref}`
      if (model.repository.tip(ref) === undefined) return refusal(422, "Reference does not exist")
      if (ref === fullRef(model.repository.defaultBranch)) return refusal(422, "Cannot delete the default branch")
      model.repository.deleteRef(ref)
      for (const item of model.items.values())
        if (item.pull?.fork === false && fullRef(item.pull.branch) === ref) closeItem(model, item, grant)
      return reply(204, undefined)
    }),
}
