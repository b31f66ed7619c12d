/* oxlint-disable no-control-regex, no-misleading-character-class -- control characters and marks are the subject */

/** CSI; the OSC, DCS, APC, PM and SOS strings; any other escape. None reads past the next ESC, so the search is linear. */
const escapes = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]P_^X][^\x07\x1b\x9c]*(?:[\x07\x9c]|\x1b\\)|\x1b[ -/]{0,2}[0-~]/g

/** `Cs` is half a surrogate pair: a removal between two halves could otherwise assemble a hidden character. */
const invisible = String.raw`[\0-\x08\x0e-\x1f\x7f-\x9f\u2028\u2029\p{Cf}\p{Cs}\p{Default_Ignorable_Code_Point}]`

const scripts = (...names: ReadonlyArray<string>) => names.map((name) => String.raw`\p{Script=${name}}`).join("")

const letterOf = (...names: ReadonlyArray<string>) => `(?!${invisible})[${scripts(...names)}]`

/** A letter, mark or digit of a script whose shapes depend on their neighbours, such as Arabic or Devanagari. */
const shaped = `(?!${invisible})[^${scripts("Common", "Inherited", "Unknown", "Latin", "Greek", "Cyrillic", "Han", "Hiragana", "Katakana", "Hangul")}]`
const unspaced = letterOf("Thai", "Lao", "Khmer", "Myanmar", "Tibetan")
const rightToLeft = letterOf("Arabic", "Hebrew", "Syriac", "Thaana", "Nko", "Adlam")
const picture = String.raw`\p{Extended_Pictographic}`

const tags = (text: string) => text.replace(/./g, (letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0)))

/** The invisible characters that writing needs, each only where it has an effect. Elsewhere they can only hide text. */
const needed = [
  // An emoji's style, a keycap, a joined emoji, and the flags of England, Scotland and Wales.
  String.raw`[\ufe0e\ufe0f](?<=${picture}.)`,
  String.raw`\ufe0f(?<=[\d#*].)(?=\u20e3)`,
  String.raw`\u200d(?<=${picture}[\ufe0f\p{Emoji_Modifier}]?.)(?=${picture})`,
  String.raw`\u{1f3f4}(?:${["gbeng", "gbsct", "gbwls"].map(tags).join("|")})\u{e007f}`,
  // Joiners, Arabic and Kaithi number signs, and the layout of hieroglyphs and shorthand.
  String.raw`[\u200c\u200d\u0600-\u0605\u06dd\u070f\u0890\u0891\u08e2\u{110bd}\u{110cd}\u{13430}-\u{1343f}\u{1bca0}-\u{1bca3}](?:(?<=${shaped}\p{M}{0,3}.)|(?=${shaped}))`,
  String.raw`[\u0600-\u0605\u06dd](?=\d)`,
  // The order of two marks, and the ends of words that no space parts.
  String.raw`\u034f(?<=${shaped}.)`,
  String.raw`[\u200b\u2060](?<=${unspaced}.)(?=${unspaced})`,
  // Variants of a letter, an ideograph or a mathematical sign, and the gaps in a Korean syllable.
  String.raw`[\u180b-\u180f](?:(?<=${shaped}.)|(?=${shaped}))`,
  String.raw`[\ufe00-\ufe0d](?<=(?:${shaped}|[\p{Ideographic}\u2100-\u2aff]).)`,
  String.raw`[\u{e0100}-\u{e01ef}](?<=\p{Ideographic}.)`,
  String.raw`\u115f(?=[\u1161-\u11a7])|\u1160(?<=[\u1100-\u115e].)`,
  // The direction of punctuation near right-to-left text. Overrides, which can reorder code, are never kept.
  String.raw`[\u200e\u200f\u061c](?<!${invisible}.)(?:(?<=${rightToLeft}.{1,80})|(?=.{0,80}${rightToLeft}))`,
]

/** Made on first use: that takes milliseconds, and most texts never need it. */
let hidden: RegExp | undefined
const anyInvisible = new RegExp(invisible, "gu")

/** Much quicker to compile than `anyInvisible`, and enough for most lines of a log. */
const beyondPlainAscii = /[^\t\n -~]/

/** Removes terminal escapes, control characters, and invisible characters that serve no script or emoji. */
export const sanitize = (text: string): string => {
  if (!beyondPlainAscii.test(text) || text.search(anyInvisible) < 0) return text
  hidden ??= new RegExp(`(${needed.join("|")})|${invisible}`, "gu")
  return text.replace(escapes, "").replace(hidden, "$1")
}

/**
 * What a text looks like: each character in NFKC, and none that is invisible. It turns `10⁶` into `106`, so it is only
 * for finding things, and is never shown.
 */
export const fold = (text: string): string =>
  text.replace(anyInvisible, "").replace(/[^\0-\x7f]/gu, (character) => character.normalize("NFKC"))

/** Made on first use. An emoji keeps its style, and a line ends only at a line feed. */
let unseen: RegExp | undefined

/** Writes each invisible character as its code point, such as `<U+202E>`. For code, in which each one matters. */
export const showInvisible = (text: string): string => {
  unseen ??= new RegExp(String.raw`[\v\f\r]|(?![\ufe0e\ufe0f](?<=${picture}.))${invisible}`, "gu")
  return text.replace(unseen, (one) => `<U+${one.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}>`)
}
