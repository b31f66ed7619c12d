/** It stands on the line after a result's marker. */
export const staleNotice =
  "> **Stale:** this item changed after it was read. This result is for the earlier state, and approves nothing."

export const isMarkedStale = (body: string): boolean => body.slice(body.indexOf("\n") + 1).startsWith(staleNotice)

export const markStale = (body: string): string => body.replace("\n", `\n${staleNotice}\n\n`)
