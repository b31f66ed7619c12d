/** The sample at this rank, from 0 to 1, by the nearest-rank method. There is none among no samples. */
export const quantile = (samples: ReadonlyArray<number>, rank: number): number | null =>
  samples.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(samples.length * rank) - 1)] ?? null
