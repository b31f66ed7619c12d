import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { inputs } from "../../bench/live/inputs.ts"
import { review } from "../../bench/live/whole-runs.ts"
import { requirements } from "../support/boxes.ts"
import { needs } from "../support/needs.ts"

needs(...requirements.bubblewrap, "a real job", () => {
  // Each size is past a message's room for context, a review's length, or one page of a listing.
  const sizes = { diff: 500, thread: 250, receipts: 120, findings: 500, comment: 65_536 }

  for (const [name, size] of Object.entries(sizes)) {
    it.scopedLive(`drops nothing in silence from ${size} ${inputs[name].unit}`, () =>
      Effect.map(inputs[name].play(size), (jobs) => expect(jobs).toHaveLength(1)),
    )
  }

  it.live("holds no more than 250 MB while its agent prints twice that on one line", () =>
    Effect.map(review({ flood: { bytes: 500e6, endless: true } }), ({ peakMB }) => expect(peakMB).toBeLessThan(250)),
  )
})
