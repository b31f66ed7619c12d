import { basename } from "node:path"
import { Effect, Layer, Schema } from "effect"
import { workflowPath } from "../../domain/github/workflow.ts"
import { LiveRepository } from "../../services/live-repository.ts"
import { conditionalReader, get } from "./conditional.ts"
import { IssueUpdate, JobPage, RunPage } from "./rest-records.ts"
import { body, type GitHubSettings, makeTransport } from "./transport.ts"
import { workflowRuns } from "./workflow-runs.ts"

const repo = "/repos/{owner}/{repo}"

/** GitHub signs such a commit for a person too, so a rule that requires signatures takes it. */
const commitMutation = `mutation AddFile($input: CreateCommitOnBranchInput!) {
  createCommitOnBranch(input: $input) { commit { oid } }
}`

const Committed = Schema.Struct({
  data: Schema.Struct({ createCommitOnBranch: Schema.Struct({ commit: Schema.Struct({ oid: Schema.String }) }) }),
})

const Numbered = Schema.Struct({ number: Schema.Number })

const make = (settings: GitHubSettings): LiveRepository["Type"] => {
  const transport = makeTransport(settings)
  const { send, write, graphql } = transport
  const records = workflowRuns(transport, settings)
  const readIssue = conditionalReader(transport, true, IssueUpdate)
  const onBranch = (verb: string, method: string, branch: string) => ({
    what: `${verb} the branch ${branch}`,
    needs: "contents: write",
    route: `${method} ${repo}/git/refs/{ref}`,
    params: { ref: `heads/${branch}` },
  })

  return {
    createBranch: (branch, sha) =>
      write({
        what: `make the branch ${branch}`,
        needs: "contents: write",
        route: `POST ${repo}/git/refs`,
        json: { ref: `refs/heads/${branch}`, sha },
      }),

    commit: (branch, parent, { path, text }) => {
      const input = {
        branch: { repositoryNameWithOwner: settings.repository, branchName: branch },
        expectedHeadOid: parent,
        message: { headline: `Add ${basename(path)}` },
        fileChanges: { additions: [{ path, contents: Buffer.from(text).toString("base64") }] },
      }
      return send(
        { what: `commit to ${branch}`, needs: "contents: write", ...graphql(commitMutation, { input }) },
        body(Committed),
      ).pipe(Effect.map(({ data }) => data.createCommitOnBranch.commit.oid))
    },

    forcePush: (branch, sha) => write({ ...onBranch("force-push", "PATCH", branch), json: { sha, force: true } }),

    deleteBranch: (branch) =>
      Effect.catchIf(
        write(onBranch("delete", "DELETE", branch)),
        ({ message }) => message.includes("Reference does not exist"),
        () => Effect.void,
      ),

    openPull: ({ branch, ...pull }) =>
      send(
        {
          what: "open a pull request",
          needs: "pull-requests: write",
          route: `POST ${repo}/pulls`,
          json: { ...pull, head: branch },
        },
        body(Numbered),
      ).pipe(Effect.map(({ number }) => number)),

    closePull: (item) =>
      write({
        what: `close #${item}`,
        needs: "pull-requests: write",
        route: `PATCH ${repo}/pulls/{item}`,
        params: { item },
        json: { state: "closed" },
      }),

    runs: (since) => records.runs(basename(workflowPath), { must: since, should: since }),

    runsOfHead: (sha) =>
      send(
        get("list the head's runs", "actions: read", "actions/runs", { head_sha: sha, per_page: 100 }),
        body(RunPage),
      ),

    jobs: records.jobs,

    findJob: (id, fits) =>
      send(
        get(`list the jobs of run ${id}`, "actions: read", "actions/runs/{id}/jobs", { id, per_page: 100 }),
        body(JobPage),
      ).pipe(Effect.map((all) => all.find(({ job }) => fits(job))?.id)),

    // GitHub answers 409 if the run has ended.
    cancelRun: (id) =>
      write({
        what: `cancel run ${id}`,
        needs: "actions: write",
        route: `POST ${repo}/actions/runs/{id}/cancel`,
        params: { id },
      }).pipe(
        Effect.catchIf(
          ({ reason }) => reason === "refused",
          () => Effect.void,
        ),
      ),

    isUnchanged: (item) =>
      Effect.map(
        readIssue(get(`read #${item}`, "pull-requests: read", "issues/{item}", { item })),
        (it) => !it.changed,
      ),
  }
}

/** Building it sends no request. */
export const liveRepositoryLayer = (settings: GitHubSettings): Layer.Layer<LiveRepository> =>
  Layer.sync(LiveRepository, () => make(settings))
