import { FastCheck as fc, Stream } from "effect"

export const cuts = fc.array(fc.nat(), { maxLength: 60 })

/** The text's bytes as a stream that breaks at these places, inside a character or not. */
export const cutAt = (text, places) => {
  const bytes = Buffer.from(text)
  const ends = [...places.map((place) => place % (bytes.length + 1)).sort((a, b) => a - b), bytes.length]
  return Stream.fromIterable(ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end)))
}
