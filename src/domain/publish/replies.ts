import type { Request } from "../decide/request.ts"
import type { Thread } from "../item/item.ts"
import { receiptMarker, resultMarkers } from "../receipt/markers.ts"
import type { Receipt } from "../receipt/receipt.ts"
import type { Signer } from "../receipt/signer.ts"
import { paragraphs } from "../text/words.ts"

export interface ThreadAnswer {
  readonly request: Request
  readonly thread: Thread
  /** Escaped Markdown. If it is empty, the request gets a reaction alone. */
  readonly text: string
  /** The id of the finding that the answer withdraws. */
  readonly withdraws?: string | undefined
}

const answerMarker = "<!-- flightsteer:answer -->"

/** The replies are published together, so the first holds the receipt for all. `note` is the runner's, for each. */
export const renderReplies = (
  answers: ReadonlyArray<ThreadAnswer>,
  { receipt, signer }: { readonly receipt: Receipt; readonly signer: Signer },
  note: string | false,
): ReadonlyArray<{ readonly thread: Thread; readonly body: string }> =>
  answers
    .filter(({ text }) => text !== "")
    .map(({ thread, text, withdraws }, index) => {
      const markers = index > 0 ? answerMarker : (receipt.covers ? resultMarkers : receiptMarker)(receipt, signer)
      return {
        thread,
        body: `${markers}\n${paragraphs(text, withdraws !== undefined && "**This finding is withdrawn.**", note)}`,
      }
    })
