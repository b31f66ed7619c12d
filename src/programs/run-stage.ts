import { attend } from "./attend.ts"
import type { Assignment } from "./lookout.ts"
import { serve } from "./serve.ts"

/** A whole stage job, for a caller who has every service at hand. */
export const runStage = (assignment: Assignment) => attend(assignment, serve)
