/** A set-up that takes the action from a release, and so has no folder of its own in the repository. */

import { Option, Schema } from "effect"
import { workflowPath } from "../github/workflow.ts"
import { fileDigest, type Manifest, WorkflowChoices } from "./installation.ts"
import { type Pin, pinsIn, repin, repositoryOf } from "./pins.ts"
import { at, jobsIn, list } from "./workflow-reading.ts"

/** In a released package, the file of the shipped action that holds its own address. */
export const addressFile = "address.txt"

/** `OWNER/REPO@SHA`. A tag or a branch can be moved, so it is no address. */
export const isAddress = (text: string): boolean => /^[a-z\d][\w-]*\/[\w.-]+@[\da-f]{40}$/i.test(text)

/** Where a workflow takes the action from, unless it is the copy in its own repository. Its step has `command: route`. */
export const releaseIn = (text: string): Pin | undefined => {
  const steps = jobsIn(text).flatMap((job) => list(at(job, "steps")))
  const route = steps.find((step) => at(step, "with", "command") === "route")
  return pinsIn(text).find(({ address }) => address === at(route, "uses"))
}

/** Moves each step that runs our action to this release. */
export const withRelease = (workflow: string, release: Pin): string => {
  const from = repositoryOf(releaseIn(workflow)?.address ?? "")
  return repin(workflow, ({ address }) => (repositoryOf(address) === from ? release : undefined))
}

const recordLine = /^# Written by flightsteer init: (.*)\r?\n?/m

const InitRecord = Schema.parseJson(Schema.Struct({ ...WorkflowChoices.fields, digest: Schema.String }))

/** Dependabot moves the pins, and that is nobody's edit. */
export const unpinnedDigest = (workflow: string): string =>
  fileDigest(workflow.replace(recordLine, "").replace(/^( +uses: [^@\s]+)@.*/gm, "$1"))

/** Such a workflow's last line holds what a copied action keeps in its manifest. */
export const withRecord = (workflow: string, choices: Manifest["workflow"]): string =>
  `${workflow}# Written by flightsteer init: ${JSON.stringify({ ...choices, digest: unpinnedDigest(workflow) })}\n`

export const recordIn = (workflow: string): Manifest | undefined =>
  Schema.decodeUnknownOption(InitRecord)(recordLine.exec(workflow)?.[1]).pipe(
    Option.map(({ digest, ...choices }) => ({ workflow: choices, digests: { [workflowPath]: digest } })),
    Option.getOrUndefined,
  )
