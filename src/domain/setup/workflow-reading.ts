import { Either, Predicate } from "effect"
import { workflowPath } from "../github/workflow.ts"
import { parseYaml } from "../stage/settings-file.ts"
import { type Diagnosis, diagnosis } from "./diagnosis.ts"

/** A value deep in a parsed file, which its owner may have given any shape. */
export const at = (value: unknown, ...keys: ReadonlyArray<string>): unknown =>
  keys.reduce((inner, key) => (Predicate.isRecord(inner) ? inner[key] : undefined), value)

export const list = (value: unknown): ReadonlyArray<unknown> => (value === undefined ? [] : [value].flat())
export const squeezed = (value: unknown) => (typeof value === "string" ? value.replace(/\s+/g, "") : "")

export const fault = (broken: boolean, text: string): ReadonlyArray<Diagnosis> =>
  broken ? [diagnosis("workflow", "fault", text)] : []
export const warning = (doubtful: boolean, text: string): ReadonlyArray<Diagnosis> =>
  doubtful ? [diagnosis("workflow", "warning", text)] : []

/** How a workflow names the item of a dispatched run, with no white space. */
export const dispatchedItem = "||inputs.item"

/** Gives nothing for a text that is not YAML. */
export const parseWorkflow = (text: string): unknown => Either.getOrUndefined(parseYaml({ path: workflowPath, text }))

export const jobsIn = (text: string): ReadonlyArray<unknown> => {
  const jobs = at(parseWorkflow(text), "jobs")
  return Object.values(Predicate.isRecord(jobs) ? jobs : {})
}
