import { Either } from "effect"

const option = /^(--?[a-z][\w-]*)(=|$)/i

/**
 * Sorts a command's words into its options and then, behind `--`, its arguments. Left alone, @effect/cli takes a
 * mistyped option for an argument, which `steer` would post, and an argument such as "no" for the value of a switch.
 * `terms` are the command's parameters as its help spells them, such as `--stage NAME`.
 */
export const sortWords = (
  words: ReadonlyArray<string>,
  terms: ReadonlyArray<string>,
): Either.Either<ReadonlyArray<string>, string> => {
  const [options, others]: [Array<string>, Array<string>] = [[], []]
  const rest = words.values()
  for (const word of rest) {
    const [, name, equals] = option.exec(word) ?? []
    const term = terms.map((term) => term.split(/[\s(),]+/)).find((parts) => name && parts.includes(name))
    if (word === "--") others.push(...rest)
    else if (name === undefined || (term === undefined && /\s/.test(word))) others.push(word)
    else if (term === undefined) return Either.left(`There is no option ${name}`)
    else if (equals || !term.some((part) => /^\w/.test(part))) options.push(word)
    else {
      const { value } = rest.next()
      if (value === undefined || option.test(value)) return Either.left(`${name} needs a value`)
      options.push(name, value)
    }
  }
  return Either.right([...options, "--", ...others])
}
