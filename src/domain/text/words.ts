import { Predicate } from "effect"
import { closestMatch } from "leven"

/** The name that a mistyped word was meant to be, if it is that close to one. */
export const nearMiss = (word: string, names: ReadonlyArray<string>): string | undefined =>
  names.includes(word) ? undefined : closestMatch(word, names, { maxDistance: word.length > 4 ? 2 : 1 })

const folded = (name: string | undefined) => name?.normalize("NFKC").toLowerCase()

/** Names of labels and accounts that look the same are the same, whatever their case, spaces and form of accents. */
export const includesName = (names: ReadonlyArray<string>, name: string | undefined): boolean =>
  names.some((other) => folded(other) === folded(name))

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

/** The same, with a space between them. */
export const sentences = (...parts: ReadonlyArray<string | false | undefined>): string =>
  parts.filter(Boolean).join(" ")

/** RFC 3339 in UTC, to the second. */
export const timestamp = (millis: number): string => new Date(millis).toISOString().replace(/\.\d+Z$/, "Z")

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`

const mostListed = 20

export const listSome = (names: ReadonlyArray<string>): string =>
  names.slice(0, mostListed).join(", ") + (names.length > mostListed ? ` and ${names.length - mostListed} more` : "")
