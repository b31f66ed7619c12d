import { requirements, sandboxSettings } from "../../support/boxes.ts"
import { needs } from "../../support/needs.ts"
import { conformance } from "./conformance.ts"

needs(...requirements.bubblewrap, "in bubblewrap", () => conformance(sandboxSettings("bubblewrap")))
