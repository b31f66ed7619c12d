import { closestMatch } from "leven"

/** The name that a mistyped word was meant to be, if it is that close to one. */
export const nearMiss = (word: string, names: ReadonlyArray<string>): string | undefined =>
  names.includes(word) ? undefined : closestMatch(word, names, { maxDistance: word.length > 4 ? 2 : 1 })
