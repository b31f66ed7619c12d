import { createHmac } from "node:crypto"
import { Redacted } from "effect"

/** Signs and verifies for one stage on one item. A signature holds for no other. */
export interface Signer {
  readonly sign: (text: string) => string
  readonly verify: (text: string, signature: string) => boolean
}

export const signerFor = (
  key: Redacted.Redacted<string>,
  { repository, item, stage }: { readonly repository: string; readonly item: number; readonly stage: string },
): Signer => {
  const scope = JSON.stringify([repository.toLowerCase(), item, stage])
  // 22 characters are 132 bits, and keep a commit's trailer short.
  const sign = (text: string) =>
    createHmac("sha256", Redacted.value(key)).update(scope).update(text).digest("base64url").slice(0, 22)
  return { sign, verify: (text, signature) => sign(text) === signature }
}

/** Accepts every signature. For a reader who has no key, or who wants the receipts that fail verification too. */
export const unverified: Pick<Signer, "verify"> = { verify: () => true }

/** Accepts no signature. */
export const trustingNone: Pick<Signer, "verify"> = { verify: () => false }
