import { Ajv, type ErrorObject, type ValidateFunction } from "ajv"
import { Ajv2020 } from "ajv/dist/2020.js"
import { Either } from "effect"
import type { Harness, Stage } from "./harness.ts"
import { fault, type SettingsError } from "./settings-file.ts"

const shown = 10

const describe = ({ instancePath, message, params }: ErrorObject): string => {
  const detail: unknown = params.additionalProperty ?? params.allowedValues
  return `result${instancePath} ${message}${detail === undefined ? "" : `: ${JSON.stringify(detail)}`}`.slice(0, 300)
}

const compile = (schema: object, validateSchema: boolean): ValidateFunction => {
  const Dialect = "$schema" in schema && String(schema.$schema).includes("draft-07") ? Ajv : Ajv2020
  return new Dialect({ strict: false, allErrors: true, validateFormats: false, validateSchema }).compile(schema)
}

const checking =
  (validator: () => ValidateFunction): Harness["check"] =>
  (result) => {
    const validate = validator()
    if (validate(result)) return undefined
    const errors = validate.errors ?? []
    const rest = errors.length > shown ? [`and ${errors.length - shown} more`] : []
    return [...errors.slice(0, shown).map(describe), ...rest].join("; ")
  }

/** For a schema that we ship: it is compiled on first use, so a job that skips never pays for it. */
export const withLazyCheck = (stage: Stage): Harness => {
  let validate: ValidateFunction | undefined
  return { ...stage, check: checking(() => (validate ??= compile(stage.schema, false))) }
}

/** Adds the validator. A repository's own schema is compiled now, so that a fault in it shows before an agent is paid. */
export const withCheck = (stage: Stage): Either.Either<Harness, SettingsError> => {
  const path = stage.ownSchema
  if (path === undefined) return Either.right(withLazyCheck(stage))
  const refusal = (why: string) => fault(path, `is not a JSON Schema of draft 2020-12 or 7: ${why}`)
  if ("$async" in stage.schema) return Either.left(refusal("$async is not a keyword of either."))
  return Either.try({ try: () => compile(stage.schema, true), catch: (error) => refusal(String(error)) }).pipe(
    Either.map((validate) => ({ ...stage, check: checking(() => validate) })),
  )
}
