import type { Item } from "../item/item.ts"
import { readReceipt } from "../receipt/markers.ts"
import { describeCost } from "../receipt/receipt.ts"
import { unverified } from "../receipt/signer.ts"
import { type Harness, hasFindings } from "../stage/harness.ts"
import { statusAfter } from "./verdict.ts"

const words = { success: "Passed", failure: "Failed", error: "Incomplete", pending: "Incomplete" }

/** The last line of a local run. It passes if its commit status would be green. */
export const localVerdict = (harness: Harness, item: Item): { readonly passed: boolean; readonly line: string } => {
  const receipt = [...item.reviews, ...item.comments]
    .flatMap(({ body }) => readReceipt(body, unverified) ?? [])
    .find(({ covers }) => covers !== undefined)
  const cost = receipt === undefined ? "" : `Cost: ${describeCost(receipt.cost)}.`
  if (item.pull === undefined || !hasFindings(harness)) return { passed: true, line: cost }
  const { state, description } = statusAfter("published", item.pull.head, harness, receipt?.covers, item)
  return { passed: state === "success", line: `${words[state]}. ${description}. ${cost}` }
}
