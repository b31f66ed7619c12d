/**
 * Resolving a thread takes `contents: write`, which a job with a reviewing agent must not have. So that job writes a
 * note into the finding's comment, and a later job of the same run resolves the threads that have one.
 */

import { type Item, isBot, type Thread } from "../item/item.ts"
import { shortSha } from "../item/state.ts"
import { findingMarkerStart } from "../receipt/posted-findings.ts"
import type { Receipt } from "../receipt/receipt.ts"

const closures = { withdrawn: "**Withdrawn.**", dismissed: "**Dismissed.**" }

/** The findings that a receipt closes, each with a line that says how. */
export const closingNotes = ({ fixed = [], closed = [], covers }: Receipt) => [
  ...fixed.map((id) => ({ id, note: `**Fixed** as of ${shortSha(covers?.state.head ?? "")}.` })),
  ...closed.map(({ id, how }) => ({ id, note: closures[how] })),
]

const closedMarker = (runId: number) => `<!-- flightsteer:closed ${runId} -->`

/** A finding's comment with a last line that says why it is closed. */
export const withClosingNote = (body: string, note: string, runId: number): string =>
  `${body.replace(/\n\n<!-- flightsteer:closed \d+ -->\n.*$/, "")}\n\n${closedMarker(runId)}\n${note}`

/** Only this run's notes count, so a thread that a person has opened again stays open. */
export const threadsClosedBy = ({ threads }: Item, runId: number): ReadonlyArray<Thread> =>
  threads.filter(
    ({ resolved, posts: [first] }) =>
      !resolved &&
      first !== undefined &&
      isBot(first.author) &&
      first.body.startsWith(findingMarkerStart) &&
      first.body.includes(closedMarker(runId)),
  )
