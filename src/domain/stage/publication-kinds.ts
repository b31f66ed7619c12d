import { Record } from "effect"
import type { ItemKind } from "../item/item.ts"
import type { Role } from "../item/role.ts"

/** What a kind of publication allows and needs. Other code reads these, and never compares the kind's name. */
interface Capabilities {
  /** The items that it can be published on. A stage works on all of them unless it lists fewer. */
  readonly items: ReadonlyArray<ItemKind>
  /** The least role that a harness may set, which is also the default. */
  readonly role: Role
  /** The agent may change the checkout, and its job may push. */
  readonly canCommit: boolean
  /** The item's text, as the request approved it, is the task, and the work goes to a branch of the stage's own. */
  readonly ownBranch: boolean
  /** The result has findings, which decide the commit status. */
  readonly hasFindings: boolean
  /** The brief lists the repository's labels. */
  readonly offersLabels: boolean
  /** The default schema of the result, in `stages/`. */
  readonly schema: string
  /** The result's field whose text is published. */
  readonly textField: string
}

const publicationKinds = {
  comment: {
    items: ["pull", "issue"],
    role: "triage",
    canCommit: false,
    ownBranch: false,
    hasFindings: false,
    offersLabels: true,
    schema: "comment.schema.json",
    textField: "comment",
  },
  review: {
    items: ["pull"],
    role: "triage",
    canCommit: false,
    ownBranch: false,
    hasFindings: true,
    offersLabels: false,
    schema: "review.schema.json",
    textField: "body",
  },
  commit: {
    items: ["pull"],
    role: "write",
    canCommit: true,
    ownBranch: false,
    hasFindings: false,
    offersLabels: false,
    schema: "fix.schema.json",
    textField: "summary",
  },
  "pull-request": {
    items: ["issue"],
    role: "write",
    canCommit: true,
    ownBranch: true,
    hasFindings: false,
    offersLabels: false,
    schema: "code.schema.json",
    textField: "summary",
  },
} satisfies Record<string, Capabilities>

export type PublicationKind = keyof typeof publicationKinds

export const defaultPublicationKind: PublicationKind = "comment"

export const publicationKindNames = Record.keys(publicationKinds)

export const capabilitiesOf = ({ publish }: { readonly publish?: PublicationKind }): Capabilities =>
  publicationKinds[publish ?? defaultPublicationKind]
