import { Ajv, type ErrorObject } from "ajv"
import { Ajv2020 } from "ajv/dist/2020.js"
import { Either } from "effect"
import type { Harness } from "./harness.ts"
import { fault, type SettingsError } from "./settings-file.ts"

/** Why a result does not fit its schema, or nothing if it does. */
export type Check = (result: unknown) => string | undefined

const shown = 10

const describe = ({ instancePath, message, params }: ErrorObject): string => {
  const detail: unknown = params.additionalProperty ?? params.allowedValues
  return `result${instancePath} ${message}${detail === undefined ? "" : `: ${JSON.stringify(detail)}`}`.slice(0, 300)
}

/** Only a repository's own schema is held against its dialect, which takes longer than compiling it. */
const compile = ({ schema, ownSchema }: Harness): Check => {
  const Dialect = "$schema" in schema && String(schema.$schema).includes("draft-07") ? Ajv : Ajv2020
  const options = { strict: false, allErrors: true, validateFormats: false, validateSchema: ownSchema !== undefined }
  const validate = new Dialect(options).compile(schema)
  return (result) => {
    if (validate(result)) return undefined
    const errors = validate.errors ?? []
    const rest = errors.length > shown ? [`and ${errors.length - shown} more`] : []
    return [...errors.slice(0, shown).map(describe), ...rest].join("; ")
  }
}

/** By the schema's text. A process that plays many jobs would spend most of its time compiling. */
const compiled = new Map<string, Check>()

export const checkOf = (harness: Harness): Either.Either<Check, SettingsError> => {
  const refusal = (why: string) =>
    fault(harness.ownSchema ?? harness.stage, `is not a JSON Schema of draft 2020-12 or 7: ${why}`)
  if ("$async" in harness.schema) return Either.left(refusal("$async is not a keyword of either."))
  const key = JSON.stringify(harness.schema)
  return Either.try({
    try: () => {
      const check = compiled.get(key) ?? compile(harness)
      compiled.set(key, check)
      return check
    },
    catch: (error) => refusal(String(error)),
  })
}
