import { Either, ParseResult, Predicate, Schema } from "effect"
import { type Document, isAlias, isNode, Lexer, LineCounter, Parser, parseDocument, visit } from "yaml"
import { messageOf, nearMiss } from "../text/words.ts"
import { fullsendOnly, homeOf } from "./harness-file.ts"

export class SettingsError extends Schema.TaggedError<SettingsError>()("SettingsError", { message: Schema.String }) {}

export const limits = { yamlCharacters: 32_768, fileMebibytes: 1, depth: 64, aliases: 100, stages: 50 }

/** A file's path, as a person would name it, and its text. */
export interface SettingsFile {
  readonly path: string
  readonly text: string
}

export const fault = (path: string, problem: string): SettingsError =>
  new SettingsError({ message: `${path}: ${problem}`.replace(/[\p{Cc}\s]+/gu, " ").slice(0, 600) })

const deeperThan = (depth: number, value: unknown): boolean =>
  Predicate.isObject(value) && (depth === 0 || Object.values(value).some((inner) => deeperThan(depth - 1, inner)))

const tooDeep = `is nested more than ${limits.depth} levels deep. Flatten it.`

const parse = (path: string, format: string, read: () => Either.Either<unknown, string>) =>
  Either.try({ try: read, catch: messageOf }).pipe(
    Either.flatMap((parsed) => parsed),
    Either.mapLeft((why) => `is not valid ${format}: ${why}`),
    Either.filterOrLeft(
      (value) => !deeperThan(limits.depth, value),
      () => tooDeep,
    ),
    Either.mapLeft((problem) => fault(path, problem)),
  )

export const parseJson = ({ path, text }: SettingsFile): Either.Either<unknown, SettingsError> =>
  parse(path, "JSON", () => Either.right(JSON.parse(text)))

/** Only such an alias can multiply, and the library's own count misses it where the innermost value is empty. */
const aliasInAnchor = (document: Document): boolean => {
  let found = false
  visit(document, {
    Alias: (_key, _alias, parents) => {
      found ||= parents.some((parent) => isNode(parent) && !isAlias(parent) && parent.anchor !== undefined)
    },
  })
  return found
}

/** Asks the library's first pass, which does not recurse, before its second can run out of stack. */
const nestsTooDeep = (text: string): boolean => {
  // Each level takes one of these characters, so most files need not be parsed twice.
  if (text.split(/[[{:?-]/).length < limits.depth / 2) return false
  const parser = new Parser()
  for (const token of new Lexer().lex(text)) {
    Array.from(parser.next(token))
    if (parser.stack.length > limits.depth) return true
  }
  return false
}

export const parseYaml = ({ path, text }: SettingsFile): Either.Either<unknown, SettingsError> => {
  if (text.length > limits.yamlCharacters)
    return Either.left(
      fault(path, `is longer than ${limits.yamlCharacters} characters. Move long text to its own file.`),
    )
  if (nestsTooDeep(text)) return Either.left(fault(path, tooDeep))
  return parse(path, "YAML", () => {
    const lineCounter = new LineCounter()
    const document = parseDocument(text, { merge: true, logLevel: "error", prettyErrors: false, lineCounter })
    // A warning counts: an unquoted `!name` is an unknown tag, and would be read as nothing.
    const [problem] = [...document.errors, ...document.warnings]
    if (problem) {
      const { line } = lineCounter.linePos(problem.pos[0])
      const source = text.split("\n")[line - 1]?.slice(0, 80).replaceAll("\u00a0", "<no-break space>")
      return Either.left(`${problem.message} at line ${line}: ${source}`)
    }
    if (aliasInAnchor(document)) return Either.left("an anchored value may not hold an alias. Write it out.")
    return Either.right(document.toJS({ maxAliasCount: limits.aliases }))
  })
}

/** A key with nothing after it, such as a block whose lines are all commented out, is as good as absent. */
const withoutEmptyKeys = (value: unknown): unknown =>
  Predicate.isRecord(value)
    ? Object.fromEntries(
        Object.entries(value).flatMap(([key, inner]) => (inner === null ? [] : [[key, withoutEmptyKeys(inner)]])),
      )
    : value

/** A place in a file, as a person would write it: `steer.max_steers`, or `events[2].at`. */
export const keyAt = (path: ReadonlyArray<PropertyKey>): string =>
  path
    .map((step) => (typeof step === "number" ? `[${step}]` : `.${String(step)}`))
    .join("")
    .slice(1, 100)

const complaint = ({ _tag, path, message }: ParseResult.ArrayFormatterIssue): string => {
  const key = keyAt(path)
  if (key === "") return "must hold keys and values, such as `model: sonnet`."
  if (_tag !== "Unexpected") return `${key} ${message}.`
  if (fullsendOnly.has(key))
    return `${key} is a fullsend key that Flightsteer does not support. ${fullsendOnly.get(key)}`
  const known = [...message.matchAll(/"(\w+)"/g)].map(([, name]) => name ?? "")
  if (known.length === 0) return `${key} is not a variable's name. Use letters, digits and _.`
  const written = String(path.at(-1))
  const [block, inner] = written.split(".")
  if (inner !== undefined && known.includes(block ?? ""))
    return `${key} is not a known key. Put ${inner} on a line of its own, indented under ${block}.`
  const home = path.length === 1 ? homeOf(written) : undefined
  if (home !== undefined) return `${key} is not a known key here. It belongs in ${home}.`
  const snake = written
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/[\s-]/g, "_")
    .toLowerCase()
  const meant = known.includes(snake) ? snake : nearMiss(snake, known)
  return `${key} is not a known key. ${meant ? `Write ${meant}.` : `The keys here are ${known.join(", ")}.`}`
}

/** Text that is copied from a web page often has one, and no editor shows it. */
const noBreakHint = (text: string) => {
  const line = text.split("\n").findIndex((source) => source.includes("\u00a0"))
  return line < 0 ? [] : [`Line ${line + 1} holds a no-break space. Type a plain one.`]
}

/** Decodes a harness or `config.yaml`. The error is one line that names the file and the key. */
export const decodeYaml = <A, I>(schema: Schema.Schema<A, I>, file: SettingsFile): Either.Either<A, SettingsError> =>
  Either.flatMap(parseYaml(file), (value) =>
    Either.mapLeft(Schema.decodeUnknownEither(schema)(withoutEmptyKeys(value ?? {})), (error) =>
      fault(
        file.path,
        [...ParseResult.ArrayFormatter.formatErrorSync(error).map(complaint), ...noBreakHint(file.text)].join(" "),
      ),
    ),
  )
