import { Option, Record, Schema } from "effect"
import { isMap, parseDocument } from "yaml"
import { actionFolder, workflowPath } from "../github/workflow.ts"
import { digestOf } from "../text/digest.ts"
import { editorSchemas } from "./editor-schemas.ts"

export const manifestPath = `${actionFolder}/manifest.json`

/** The file in which the action says which version it is. */
export const versionFile = "version.txt"

/** From that file's text. 0.1.0 is the only version that had none. */
export const versionOf = (text: string | undefined): string => text?.trim() ?? "0.1.0"

export const WorkflowChoices = Schema.Struct({
  runsOn: Schema.optional(Schema.String),
  routeRunsOn: Schema.optional(Schema.String),
  pullRequestTarget: Schema.optional(Schema.Boolean),
  /** Only if someone chose it. The default depends on the host, and is found anew each time. */
  queue: Schema.optional(Schema.Literal("single", "max")),
})

/** What `init` last wrote, so that it can tell a file that a person has edited from one that is merely old. */
const Manifest = Schema.Struct({
  workflow: WorkflowChoices,
  digests: Schema.Record({ key: Schema.String, value: Schema.String }),
})
export type Manifest = typeof Manifest.Type

export const parseManifest = (text: string | undefined): Manifest =>
  Option.getOrElse(Schema.decodeUnknownOption(Schema.parseJson(Manifest))(text), () => ({ workflow: {}, digests: {} }))

/** Git may change line ends on checkout, and that is nobody's edit. */
export const fileDigest = (text: string): string => digestOf([text.replaceAll("\r\n", "\n")])

/** The manifest is a file of the repository, so a path in it is not trusted to be ours. */
export const inActionFolder = (path: string): boolean => path.startsWith(`${actionFolder}/`) && !/\.\.|\\/.test(path)

/** People edit the workflow, and some will edit a built-in prompt in place. The action's code is always replaced. */
export const editable = (path: string): boolean => path === workflowPath || path.startsWith(`${actionFolder}/stages/`)

/** All that goes in the action's folder, by paths from the repository's root. */
export const actionFiles = (shipped: Readonly<Record<string, string>>): Readonly<Record<string, string>> =>
  Record.mapKeys(
    {
      ...shipped,
      ...editorSchemas(),
      ".gitattributes": "*.mjs linguist-generated=true\n*.map linguist-generated=true\n",
    },
    (name) => `${actionFolder}/${name}`,
  )

const schemaLine =
  /(?<=^# yaml-language-server: \$schema=)(?:\.\.\/\.github\/flightsteer|https:\/\/raw\.github\S+)(?=\/schemas\/)/

/** Points a file's line for editors at the schemas of the action in use: the released one, or else the copy. */
export const withSchemasOf = (text: string, address: string | undefined): string =>
  text.replace(
    schemaLine,
    address === undefined ? `../${actionFolder}` : `https://raw.githubusercontent.com/${address.replace("@", "/")}`,
  )

const starterConfig = `# yaml-language-server: $schema=../${actionFolder}/schemas/config.schema.json
# What all stages share. To change one stage, or to add your own, write <stage>.yaml beside this file.
# Jobs read this folder from the default branch.

runtime: claude
kill_switch: false # true starts no stage at all
`

export interface ConfigChoices {
  readonly runtime?: string | undefined
  readonly stages?: ReadonlyArray<string> | undefined
  readonly provider?: "vertex" | "bedrock" | undefined
}

/** Sets the chosen keys and keeps all else, comments too. A file that does not parse is left for its reader to refuse. */
export const configWith = (existing: string | undefined, { runtime, stages, provider }: ConfigChoices): string => {
  const text = existing ?? starterConfig
  const document = parseDocument(text)
  const chosen = Object.entries({ runtime, stages, provider }).filter(([, value]) => value !== undefined)
  const settable = document.errors.length === 0 && (document.contents === null || isMap(document.contents))
  if (chosen.length === 0 || !settable) return text
  for (const [key, value] of chosen) document.set(key, value)
  return document.toString({ lineWidth: 0, flowCollectionPadding: false })
}
