import { Chunk, Stream } from "effect"

export const lineLimit = 8 * 1024 * 1024

/** A line of output. One that is not `whole` ran past the limit, and only its start is given. */
export interface Line {
  readonly text: string
  readonly whole: boolean
}

/** The bytes since the last line feed. Past the limit they are counted and not kept. */
interface Unfinished {
  readonly parts: Chunk.Chunk<Uint8Array>
  readonly size: number
}

const nothing: Unfinished = { parts: Chunk.empty(), size: 0 }
const lineFeed = 0x0a
const sample = 200

const cut = (limit: number) => (before: Unfinished, bytes: Uint8Array) => {
  const lines: Array<Line> = []
  let { parts, size } = before
  for (let from = 0; from < bytes.length; ) {
    const feed = bytes.indexOf(lineFeed, from)
    const to = feed < 0 ? bytes.length : feed
    const kept = size <= limit
    size += to - from
    if (kept) parts = Chunk.append(parts, bytes.subarray(from, to))
    if (kept && (size > limit || feed >= 0)) {
      const whole = size <= limit
      const text = Buffer.concat(Chunk.toReadonlyArray(parts), whole ? size : Math.min(sample, limit)).toString()
      if (text.trim() !== "") lines.push({ text, whole })
      parts = nothing.parts
    }
    if (feed >= 0) size = 0
    from = to + 1
  }
  return [{ parts, size }, lines] as const
}

/** The lines that are not blank, holding at most `limit` bytes at a time. `Stream.splitLines` has no such bound. */
export const linesOf = <E>(bytes: Stream.Stream<Uint8Array, E>, limit = lineLimit): Stream.Stream<Line, E> =>
  bytes.pipe(
    Stream.concat(Stream.make(Uint8Array.of(lineFeed))),
    Stream.mapAccum(nothing, cut(limit)),
    Stream.flattenIterables,
  )
