/** The `uses: NAME@REF # vX.Y.Z` lines of a workflow. Dependabot moves both the ref and the version. */

export interface Pin {
  /** `NAME@REF`. */
  readonly address: string
  readonly version?: string | undefined
}

const pinLine = /^( *(?:- +)?uses: +)["']?([^@\s"']+@[^\s"']+)["']?(?: +# *v?(\d\S*))?.*/gm

export const repositoryOf = (address: string): string => address.replace(/@.*/, "").toLowerCase()

export const pinsIn = (workflow: string): ReadonlyArray<Pin> =>
  [...workflow.matchAll(pinLine)].map(([, , address = "", version]) => ({ address, version }))

/** The first of these pins that names the same action as `pin`. */
export const counterpart = (pins: ReadonlyArray<Pin>, pin: Pin): Pin | undefined =>
  pins.find(({ address }) => repositoryOf(address) === repositoryOf(pin.address))

/** Replaces each pin for which `choose` gives another. */
export const repin = (workflow: string, choose: (pin: Pin) => Pin | undefined): string =>
  workflow.replace(pinLine, (line, start: string, address: string, version: string | undefined) => {
    const pin = choose({ address, version })
    if (pin === undefined || (pin.address === address && pin.version === version)) return line
    return `${start}${pin.address}${pin.version === undefined ? "" : ` # v${pin.version}`}`
  })

/** Theirs, unless ours is known to be a later version. */
export const later = (ours: Pin, theirs: Pin): Pin =>
  ours.version && theirs.version && ours.version.localeCompare(theirs.version, "en", { numeric: true }) > 0
    ? ours
    : theirs
