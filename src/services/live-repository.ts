import { Context, type Effect } from "effect"
import type { Run, RunJob } from "../domain/github/run.ts"
import type { NewFile } from "../domain/setup/live-plan.ts"
import type { NewPull } from "./branches.ts"
import type { ForgeError } from "./forge.ts"

type Call<A> = Effect.Effect<A, ForgeError>

/** What `doctor --live` does and reads in a repository, beyond what `Forge` offers. No job uses it. */
export class LiveRepository extends Context.Tag("flightsteer/LiveRepository")<
  LiveRepository,
  {
    readonly createBranch: (branch: string, sha: string) => Call<void>
    /** Adds a file on top of `parent`, which must be the branch's tip. Gives the commit. */
    readonly commit: (branch: string, parent: string, file: NewFile) => Call<string>
    readonly forcePush: (branch: string, sha: string) => Call<void>
    readonly deleteBranch: (branch: string) => Call<void>
    /** Opens one that is ready for review, and gives its number. */
    readonly openPull: (pull: NewPull) => Call<number>
    readonly closePull: (item: number) => Call<void>
    /** Our workflow's runs, newest first, at least back to this time. */
    readonly runs: (since: number) => Call<ReadonlyArray<Run>>
    /** Any workflow's runs on a commit. */
    readonly runsOfHead: (sha: string) => Call<ReadonlyArray<Run>>
    readonly jobs: (run: number) => Call<ReadonlyArray<RunJob>>
    /** The id of the run's first job that fits. */
    readonly findJob: (run: number, fits: (job: RunJob) => boolean) => Call<number | undefined>
    /** A run that has ended stays as it is. */
    readonly cancelRun: (run: number) => Call<void>
    /** Asks for the issue record with the ETag of the last answer, and says whether this one was a 304. */
    readonly isUnchanged: (item: number) => Call<boolean>
  }
>() {}
