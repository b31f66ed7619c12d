import { Schema } from "effect"
import { maybe } from "../../domain/github/maybe.ts"
import type { Run, RunJob } from "../../domain/github/run.ts"
import type { ItemKind } from "../../domain/item/item.ts"
import { deletedUser } from "../../domain/item/item.ts"
import type { Role } from "../../domain/item/role.ts"
import { readAs, Time } from "./decoded.ts"

export const Identified = Schema.Struct({ id: Schema.Number })

const Progress = { status: maybe(Schema.String), conclusion: maybe(Schema.String), run_attempt: maybe(Schema.Number) }

const conclusionOf = (record: Schema.Struct.Type<typeof Progress>) =>
  record.status === "completed" ? (record.conclusion ?? "neutral") : undefined

const Call = readAs(Schema.Struct({ path: Schema.String, ref: maybe(Schema.String) }), ({ path, ref }) => {
  // A call pinned to a commit has no ref. A local call has the run's own commit and ref, which differ from run to run.
  if (ref === undefined) return path
  const file = path.replace(/@[0-9a-f]{40,64}$/, "")
  return file === path ? `${path} ${ref}` : file
})

export const RunRecord = Schema.suspend(() =>
  readAs(
    Schema.Struct({
      ...Progress,
      id: Schema.Number,
      workflow_id: Schema.Number,
      event: Schema.String,
      display_title: maybe(Schema.String),
      actor: maybe(Schema.Struct({ login: Schema.String })),
      created_at: Time,
      run_started_at: maybe(Time),
      repository: Identified,
      head_repository: maybe(Identified),
      pull_requests: maybe(
        Schema.Array(Schema.Struct({ number: Schema.Number, base: Schema.Struct({ repo: Identified }) })),
      ),
      referenced_workflows: maybe(Schema.Array(Call)),
    }),
    (run): Run => ({
      id: run.id,
      attempt: run.run_attempt ?? 1,
      workflowId: run.workflow_id,
      event: run.event,
      title: run.display_title ?? "",
      actor: run.actor?.login ?? deletedUser,
      createdAt: run.created_at,
      attemptedAt: run.run_started_at ?? run.created_at,
      conclusion: conclusionOf(run),
      fromFork: run.head_repository?.id !== run.repository.id,
      pulls: (run.pull_requests ?? [])
        .filter(({ base }) => base.repo.id === run.repository.id)
        .map(({ number }) => number),
      calls: (run.referenced_workflows ?? []).toSorted(),
    }),
  ),
)

export const RunPage = readAs(Schema.Struct({ workflow_runs: Schema.Array(RunRecord) }), (page) => page.workflow_runs)

const JobRecord = Schema.suspend(() =>
  Schema.Struct({
    ...Progress,
    id: Schema.Number,
    name: Schema.String,
    runner_name: maybe(Schema.String),
    started_at: maybe(Time),
    completed_at: maybe(Time),
  }),
)

export const JobPage = readAs(Schema.Struct({ jobs: Schema.Array(JobRecord) }), ({ jobs }) =>
  jobs.map((record): { readonly id: number; readonly job: RunJob } => ({
    id: record.id,
    job: {
      name: record.name,
      attempt: record.run_attempt ?? 1,
      conclusion: conclusionOf(record),
      // A job that never got a runner has a `started_at` all the same.
      startedAt: record.runner_name ? record.started_at : undefined,
      completedAt: record.completed_at,
    },
  })),
)

export const IssueRecord = Schema.suspend(() =>
  readAs(
    Schema.Struct({ state: maybe(Schema.String), pull_request: maybe(Schema.Object) }),
    (issue): { readonly kind: ItemKind; readonly open: boolean } => ({
      kind: issue.pull_request ? "pull" : "issue",
      open: issue.state !== "closed",
    }),
  ),
)

export const IssuePage = Schema.Array(readAs(Schema.Struct({ number: Schema.Number }), ({ number }) => number))

export const IssueUpdate = Schema.Struct({ updated_at: maybe(Schema.String) })

export const IsFork = Schema.suspend(() =>
  readAs(
    Schema.Struct({ head: Schema.Struct({ repo: maybe(Identified) }), base: Schema.Struct({ repo: Identified }) }),
    ({ head, base }) => head.repo?.id !== base.repo.id,
  ),
)

export const LabelPage = Schema.Array(readAs(Schema.Struct({ name: Schema.String }), (label) => label.name))

export const ReviewRecord = Schema.Struct({ state: Schema.String })

/** Each role with its flag in `user.permissions`, highest first. */
const flags: ReadonlyArray<readonly [Role, string]> = [
  ["admin", "admin"],
  ["maintain", "maintain"],
  ["write", "push"],
  ["triage", "triage"],
  ["read", "pull"],
]

/** `permission` folds triage into read and `role_name` may be a custom one, so the highest of three accounts counts. */
export const RoleRecord = Schema.suspend(() =>
  readAs(
    Schema.Struct({
      permission: maybe(Schema.String),
      role_name: maybe(Schema.String),
      user: maybe(Schema.Struct({ permissions: maybe(Schema.Record({ key: Schema.String, value: Schema.Boolean })) })),
    }).pipe(
      Schema.filter(({ permission, role_name, user }) => (permission ?? role_name ?? user?.permissions) !== undefined),
    ),
    ({ permission, role_name, user }): Role =>
      flags.find(([role, flag]) => user?.permissions?.[flag] || role === role_name || role === permission)?.[0] ??
      "none",
  ),
)
