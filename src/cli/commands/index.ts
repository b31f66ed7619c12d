import { cancel } from "./cancel.ts"
import { explain } from "./explain.ts"
import { run } from "./run.ts"
import { simulate } from "./simulate.ts"
import { steer } from "./steer.ts"

/** In the order of `--help`. Each is light, and loads its work with a dynamic import. */
export const commands = [
  //
  steer,
  cancel,
  explain,
  run,
  simulate,
] as const
