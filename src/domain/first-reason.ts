/** The text of the first row whose condition holds. */
export const firstReason = (rows: ReadonlyArray<readonly [holds: boolean, text: string]>): string | undefined =>
  rows.find(([holds]) => holds)?.[1]
