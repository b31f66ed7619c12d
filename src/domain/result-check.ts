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

/** For a user's schema: a fault in it must show before an agent is paid for. */
export const withCheck = (stage: Stage, path: string): Either.Either<Harness, SettingsError> =>
  Either.try({
    try: () => compile(stage.schema, true),
    catch: (error) => fault(path, `is not a JSON Schema of draft 2020-12 or 7: ${String(error)}`),
  }).pipe(Either.map((validate) => ({ ...stage, check: checking(() => validate) })))
