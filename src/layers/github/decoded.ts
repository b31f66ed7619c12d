/**
 * To build a schema takes time, and a process reads few of GitHub's answers. So the larger schemas in this folder are
 * wrapped in `Schema.suspend`, which builds one when it is first used.
 */
import { ParseResult, Schema } from "effect"

/** A schema that reads one of GitHub's records into a value of ours. Nothing is ever encoded back. */
export const readAs = <From, I, To>(from: Schema.Schema<From, I>, read: (record: From) => To): Schema.Schema<To, I> =>
  Schema.transformOrFail(from, Schema.Any, {
    decode: (record) => ParseResult.succeed(read(record)),
    encode: (value, _, ast) => ParseResult.fail(new ParseResult.Forbidden(ast, value)),
  })

export const Time = readAs(Schema.Date, (date) => date.getTime())
