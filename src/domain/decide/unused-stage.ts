import { parseCommand, stagesToCancel } from "../item/command.ts"
import type { Ledger } from "../receipt/ledger.ts"
import { isAutomatic } from "../stage/harness.ts"
import { askOf, writtenOn } from "./ask.ts"
import { openRequests, type Snapshot } from "./request.ts"
import { keyOfPost } from "./request-ref.ts"

/**
 * Whether this job's own `/fs-cancel` named no stage, and reached one that nothing on the item has asked for.
 * Such a stage has nothing to stop. An automatic stage is never unused, since an event may be on its way.
 */
export const stopsUnusedStage = ({ entries, handled }: Ledger, snapshot: Snapshot): boolean => {
  const { harness, own, stages } = snapshot
  if (isAutomatic(harness) || entries.length > 0 || own === undefined || own.rerun) return false
  const { stop, closed } = openRequests(handled, snapshot)
  if (stop?.run !== own.runId || closed.length > 1) return false
  return [...writtenOn(snapshot)].every(([key, written]) =>
    key === keyOfPost(own)
      ? stagesToCancel(parseCommand(written.post.body, [harness])?.text ?? "", stages).length > 1
      : (askOf(snapshot, written)?.kind ?? "stop") === "stop",
  )
}
