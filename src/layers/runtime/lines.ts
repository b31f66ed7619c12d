import { Chunk, Stream } from "effect"

export const lineLimit = 8 * 1024 * 1024

/** A line of output. One that is not `whole` ran past the limit, and only its start is given. */
export interface Line {
  readonly text: string
  readonly whole: boolean
}

const lineFeed = 0x0a
const sample = 200

/** One buffer serves every line, so that a flood leaves little garbage. Bytes past its end are counted and not kept. */
const splitter = (limit: number) => {
  const unfinished = Buffer.allocUnsafe(limit)
  let size = 0
  return (bytes: Uint8Array): ReadonlyArray<Line> => {
    const lines: Array<Line> = []
    for (let from = 0; from < bytes.length; ) {
      const feed = bytes.indexOf(lineFeed, from)
      const to = feed < 0 ? bytes.length : feed
      const kept = size <= limit
      if (kept) unfinished.set(bytes.subarray(from, Math.min(to, from + limit - size)), size)
      size += to - from
      const whole = size <= limit
      if (kept && (!whole || feed >= 0))
        lines.push({ text: unfinished.toString("utf8", 0, whole ? size : sample), whole })
      if (feed >= 0) size = 0
      from = to + 1
    }
    return lines.filter(({ text, whole }) => !whole || text.trim() !== "")
  }
}

/** The lines that are not blank, holding at most `limit` bytes at a time. `Stream.splitLines` has no such bound. */
export const linesOf = <E>(bytes: Stream.Stream<Uint8Array, E>, limit = lineLimit): Stream.Stream<Line, E> =>
  Stream.suspend(() => {
    const split = splitter(limit)
    return Stream.mapChunks(Stream.concat(bytes, Stream.make(Uint8Array.of(lineFeed))), (chunks) =>
      Chunk.unsafeFromArray(Chunk.toReadonlyArray(chunks).flatMap(split)),
    )
  })
