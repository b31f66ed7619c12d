import { expect, it } from "@effect/vitest"
import { Effect, FastCheck as fc, Stream } from "effect"
import { linesOf } from "../../../src/layers/runtime/lines.ts"
import { cutAt, cuts } from "./cuts.ts"

const read = (stream, limit) => [...Effect.runSync(Stream.runCollect(linesOf(stream, limit)))]

it("gives the same lines wherever the bytes are cut, and the start of one that is too long", () => {
  const line = fc.string({ unit: fc.constantFrom("a", "é", "😀", "\u2028", "\r", " ") }).map((text) => `x${text}`)
  fc.assert(
    fc.property(fc.array(line), cuts, (lines, at) => {
      const expected = lines.map((text) =>
        Buffer.byteLength(text) <= 12
          ? { text, whole: true }
          : { text: Buffer.from(text).toString("utf8", 0, 12), whole: false },
      )
      expect(read(cutAt(lines.join("\n"), at), 12)).toEqual(expected)
    }),
    { seed: 1, numRuns: 300 },
  )
})

it("passes over blank lines", () => {
  expect(read(cutAt("\n \r\na\n\n", []))).toEqual([{ text: "a", whole: true }])
})
