import { readdirSync, readFileSync } from "node:fs"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { installBubblewrap, sandboxLayer } from "../../../src/layers/sandbox/index.ts"
import { Sandbox } from "../../../src/services/sandbox.ts"
import { openBox, sandboxSettings } from "../../support/boxes.ts"
import { folderWith } from "../../support/folder.ts"
import { logged } from "../../support/logged.ts"
import { needs } from "../../support/needs.ts"

const refusal = (settings) => {
  const spec = { checkout: folderWith(), inputs: folderWith(), writable: false, programs: [], hosts: [] }
  return Effect.flatMap(Sandbox, ({ open }) => open(spec)).pipe(
    Effect.provide(sandboxLayer(settings)),
    Effect.scoped,
    Effect.flip,
    Effect.map(({ message }) => message),
  )
}

needs("Linux", process.platform === "linux", "a sandbox that cannot start", () => {
  const restricted = "#!/bin/sh\necho 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted' >&2; exit 1"
  const noImage = "#!/bin/sh\necho 'Error: no such image' >&2; exit 125"

  it.live.each([
    ["bubblewrap", {}, undefined, /bwrap is not on PATH\. Install it/],
    ["bubblewrap", { bwrap: restricted }, undefined, /RTM_NEWADDR.*sysctl -w kernel\.apparmor_restrict/],
    ["container", { podman: noImage }, undefined, /needs an `image`/],
    ["container", {}, "x", /needs podman or docker on PATH/],
    ["container", { docker: noImage }, "x", /^docker could not start x: Error: no such image/],
    ["openshell", {}, undefined, /needs `openshell` on PATH/],
  ])("fails in one line that says what to do: %#", ([kind, programs, image, expected]) =>
    Effect.map(refusal({ kind, image, env: { PATH: folderWith(programs) } }), (message) => {
      expect(message).toMatch(expected)
      expect(message).not.toContain("\n")
    }),
  )

  it.live("is installed with sudo, but only if it does not work yet", () =>
    Effect.gen(function* () {
      const PATH = folderWith({
        bwrap: '#!/bin/sh\n[ -e "${0%/*}/asked" ]',
        sudo: '#!/bin/sh\necho "$*" >>"${0%/*}/asked"',
      })
      yield* logged(Effect.repeatN(installBubblewrap({ PATH }), 1))
      const asked = readFileSync(`${PATH}/asked`, "utf8")
      expect(asked.match(/^-n sh -c/gm)).toHaveLength(1)
      expect(asked).toMatch(/install .*bubblewrap.*apparmor_restrict_unprivileged_userns=0/s)
    }),
  )

  it.scopedLive("is deleted from OpenShell when it ends up in Error", () =>
    Effect.gen(function* () {
      const settings = yield* sandboxSettings("openshell")
      expect(yield* refusal({ ...settings, image: "broken" })).toMatch(/is in Error/)
      expect(readdirSync(settings.env.OPENSHELL_FAKE)).toEqual(["calls", "policy"])
    }),
  )
})

needs("Linux", process.platform === "linux", "the mailbox", () => {
  it.scopedLive("takes more input than OpenShell carries in one message", () =>
    Effect.gen(function* () {
      const { box } = yield* openBox("openshell")
      const { stdout } = yield* box.exec({ argv: ["wc", "-c"] }, Buffer.alloc(2_800_000))
      expect(Number(stdout.toString())).toBe(2_800_000)
    }),
  )

  it.scopedLive("puts no text and no variable on a command line, and OpenShell gets no network", () =>
    Effect.gen(function* () {
      const { box, env } = yield* openBox("openshell")
      const child = yield* box.spawn({ argv: ["grep", "-q", "steer-text"], env: { GIVEN: "variable-text" } })
      yield* child.write("steer-text\n")
      expect(yield* child.exit).toBe(0)
      expect(readFileSync(`${env.OPENSHELL_FAKE}/calls`, "utf8")).not.toMatch(/steer-text|variable-text/)
      expect(JSON.parse(readFileSync(`${env.OPENSHELL_FAKE}/policy`, "utf8")).network_policies).toEqual({})
    }),
  )
})
