import { Either, Schema } from "effect"
import { buildSchema, type DocumentNode, executeSync, GraphQLError, parse, validate } from "graphql"
import { bodyOf, type Handled, type Incoming, reply } from "./endpoint.ts"
import { rootNode } from "./graphql-nodes.ts"
import { schemaText } from "./graphql-schema.ts"

const schema = buildSchema(schemaText)

const request = bodyOf(
  Schema.Struct({
    query: Schema.String,
    variables: Schema.optional(Schema.NullOr(Schema.Record({ key: Schema.String, value: Schema.Unknown }))),
  }),
)

/** Validating a document takes far longer than running it, and a client has only a few. */
const valid = new Map<string, DocumentNode>()

const documentOf = (query: string): Either.Either<DocumentNode, ReadonlyArray<GraphQLError>> =>
  Either.orElse(
    Either.fromNullable(valid.get(query), () => []),
    () =>
      Either.try({ try: () => parse(query), catch: (error) => [new GraphQLError(String(error))] }).pipe(
        Either.flatMap((document) => {
          const errors = validate(schema, document)
          if (errors.length > 0) return Either.left(errors)
          valid.set(query, document)
          return Either.right(document)
        }),
      ),
  )

/** GitHub gives an error's type beside its message. */
const errorJson = ({ message, path, extensions }: GraphQLError) => ({ type: extensions.type, path, message })

export const isMutation = (body: string): boolean => /"query":\s*"(\s|\\n)*mutation\b/.test(body)

/** A query that fails is answered with status 200 too. */
export const answerGraphql = (incoming: Incoming): Handled =>
  Either.map(request(incoming), ({ query, variables }) => {
    const { data, errors } = Either.match(documentOf(query), {
      onLeft: (errors) => ({ data: undefined, errors }),
      onRight: (document) =>
        executeSync({
          schema,
          document,
          rootValue: rootNode(incoming.model, incoming.grant),
          variableValues: variables,
        }),
    })
    return reply(200, { data, errors: errors?.map(errorJson) })
  })
