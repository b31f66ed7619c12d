/** When the settings let a stage start for someone who has no role. */

import { Duration } from "effect"
import { hasLabel, type ItemEvent } from "../item/event.ts"
import { isBot } from "../item/item.ts"
import type { RecentItem } from "../item/other-items.ts"
import type { Settings } from "../stage/settings.ts"

/** A maintainer has put the pull request under review. Only someone with a role can add the label. */
export const isWatched = (event: ItemEvent, settings: Settings): boolean =>
  event.item.kind === "pull" &&
  event.post === undefined &&
  event.name !== "pull_request.labeled" &&
  hasLabel(event, settings.watchLabel)

export const opensItem = ({ name }: ItemEvent): boolean => name === "pull_request.opened" || name === "issues.opened"

/** How many of the newest items are read for the daily limit. */
export const recentCount = 100

/**
 * The items that count against the daily limit if a stranger opened them: those of the last day that came before this
 * one. If the listing does not reach that far back, the later ones count too: they have pushed the earlier ones out of it.
 */
export const sameDayItems = (
  recent: ReadonlyArray<RecentItem>,
  item: number,
  now: number,
): ReadonlyArray<RecentItem> => {
  const today = recent.filter(({ createdAt }) => createdAt > now - Duration.toMillis("1 day"))
  const overflows = today.length >= recentCount
  return today.filter(({ number, author }) => !isBot(author) && (overflows ? number !== item : number < item))
}
