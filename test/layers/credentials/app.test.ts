import { generateKeyPairSync, verify } from "node:crypto"
import { expect, it } from "@effect/vitest"
import { Duration, Effect, Redacted, TestClock } from "effect"
import { credentialsLayer } from "../../../src/layers/credentials/index.ts"
import { Credentials } from "../../../src/services/credentials.ts"
import { serve } from "../../support/loopback.ts"

const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 })
const pem = privateKey.export({ type: "pkcs1", format: "pem" })

const withApp = Effect.fnUntraced(function* (settings) {
  let minted = 0
  const github = yield* serve(({ url, headers }, response) => {
    const [, signed, signature] = /^bearer (.+)\.(.+)$/.exec(headers.authorization)
    const answers = {
      "/repos/acme/app/installation": () => ({
        id: 7,
        permissions: { contents: "read", issues: "write", administration: "write" },
      }),
      "/app/installations/7/access_tokens": () => ({
        token: `dummy-app-token-${++minted}`,
        expires_at: "2100-01-01T00:00:00Z",
      }),
    }
    const known = verify("sha256", Buffer.from(signed), publicKey, Buffer.from(signature, "base64url")) && answers[url]
    response.writeHead(known ? 200 : 404, { "content-type": "application/json" })
    response.end(JSON.stringify(known ? answers[url]() : { message: "Not Found" }))
  })
  const app = { FLIGHTSTEER_APP_ID: "12", FLIGHTSTEER_APP_PRIVATE_KEY: pem, GITHUB_REPOSITORY: "acme/app" }
  const env = { ...app, GITHUB_API_URL: github.url, ANTHROPIC_API_KEY: "dummy", ...settings }
  return { github, ...(yield* Effect.provide(Credentials, credentialsLayer({ env }))) }
})

it.scoped("there is no publisher when the App's secrets are empty", () =>
  Effect.map(withApp({ FLIGHTSTEER_APP_ID: "", FLIGHTSTEER_APP_PRIVATE_KEY: "" }), ({ publisher }) =>
    expect(publisher).toBeUndefined(),
  ),
)

it.scoped("the App's token is made once on first use, for this repository and for publishing only, and is masked", () =>
  Effect.gen(function* () {
    const { github, publisher, mask } = yield* withApp({ FLIGHTSTEER_APP_PRIVATE_KEY: pem.replaceAll("\n", "\\n") })
    expect(github.seen).toEqual([])
    const tokens = yield* Effect.all([publisher.token, publisher.token], { concurrency: 2 })
    expect(tokens.map(Redacted.value)).toEqual(["dummy-app-token-1", "dummy-app-token-1"])
    expect(JSON.parse(github.seen[1].body)).toEqual({
      repositories: ["app"],
      permissions: { contents: "read", issues: "write" },
    })
    expect(mask("dummy-app-token-1")).toBe("***")
  }),
)

it.scoped("the App's token is renewed before its hour ends, with or without the refresher, and stays on the host", () =>
  Effect.gen(function* () {
    const { publisher, model, mask } = yield* withApp()
    const token = Effect.map(publisher.token, Redacted.value)
    const access = yield* model(["anthropic"])
    const [{ renew, every }] = access.refreshers
    expect([yield* renew, yield* token]).toEqual([undefined, "dummy-app-token-1"])
    yield* TestClock.adjust(every)
    expect([Duration.toMinutes(every) < 55, yield* renew, yield* token]).toEqual([true, undefined, "dummy-app-token-2"])
    yield* TestClock.adjust("56 minutes")
    expect(yield* token).toBe("dummy-app-token-3")
    expect(mask(`dummy-app-token-1 ${pem.split("\n")[3]}`)).toBe("*** ***")
  }),
)

it.scoped.each([
  [{ FLIGHTSTEER_APP_ID: "" }, /set both FLIGHTSTEER_APP_ID and FLIGHTSTEER_APP_PRIVATE_KEY/],
  [{ FLIGHTSTEER_APP_PRIVATE_KEY: "nonsense" }, /is not a private key/],
  [{ GITHUB_REPOSITORY: "acme/other" }, /Not Found.*installed on acme\/other/],
])("an App that is set up wrongly says how: %#", ([settings, expected]) =>
  Effect.gen(function* () {
    const { publisher } = yield* withApp(settings)
    expect((yield* Effect.flip(publisher.token)).message).toMatch(expected)
  }),
)
