import { Predicate } from "effect"
import { closestMatch } from "leven"

/** The name that a mistyped word was meant to be, if it is that close to one. */
export const nearMiss = (word: string, names: ReadonlyArray<string>): string | undefined =>
  names.includes(word) ? undefined : closestMatch(word, names, { maxDistance: word.length > 4 ? 2 : 1 })

/** The text of the first row whose condition holds. */
export const firstReason = (rows: ReadonlyArray<readonly [holds: boolean, text: string]>): string | undefined =>
  rows.find(([holds]) => holds)?.[1]

/** The message of whatever was thrown. */
export const messageOf = (error: unknown): string =>
  Predicate.hasProperty(error, "message") && Predicate.isString(error.message) && error.message !== ""
    ? error.message
    : String(error)

/** Joins the parts that hold text, with a blank line between them. */
export const paragraphs = (...parts: ReadonlyArray<string | false | undefined>): string =>
  parts.filter((part) => typeof part === "string" && part !== "").join("\n\n")

/** RFC 3339 in UTC, to the second. */
export const timestamp = (millis: number): string => new Date(millis).toISOString().replace(/\.\d+Z$/, "Z")

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`

export const listSome = (names: ReadonlyArray<string>, most = 20): string =>
  names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "")
