import { ParseResult, Schema } from "effect"

/** A schema that reads one of GitHub's records into a value of ours. Nothing is ever encoded back. */
export const readAs = <From, I, To>(from: Schema.Schema<From, I>, read: (record: From) => To): Schema.Schema<To, I> =>
  Schema.transformOrFail(
    from,
    Schema.declare((_value): _value is To => true),
    {
      decode: (record) => ParseResult.succeed(read(record)),
      encode: (value, _, ast) => ParseResult.fail(new ParseResult.Forbidden(ast, value)),
    },
  )

export const Time = readAs(Schema.Date, (date) => date.getTime())
