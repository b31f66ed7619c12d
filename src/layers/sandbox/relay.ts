import { Schema } from "effect"

/** A port on the loopback inside a box that leads to a unix socket of the host. */
export interface Door {
  /** `gateway`, `proxy`, or the address of an allowed server on the host's loopback. */
  readonly name: string
  readonly host: string
  /** 0 for any free one. */
  readonly port: number
  readonly socket: string
}

/** Defines `listen(doors, carry)`, which gives each door's port by name. The title keeps `pkill node` away from it. */
export const listening = `
process.title = "flightsteer-relay"
const net = require("node:net")
const options = { allowHalfOpen: true, noDelay: true }
const listen = (doors, carry) => Promise.all(doors.map((door) => new Promise((done) => {
  const server = net.createServer(options, (client) => carry(client, door))
  server.on("error", () => done([door.name, door.port]))
  server.listen(door.port, door.host, () => done([door.name, server.address().port]))
}))).then(Object.fromEntries)
`

/** A Node program for a box in which the doors' sockets are mounted. `then` is code that runs with `ports` set. */
export const socketRelay = (doors: ReadonlyArray<Door>, then: string): string => `${listening}
const { pipeline } = require("node:stream")
const carry = (client, door) => pipeline(client, net.connect({ ...options, path: door.socket }), client, () => {})
listen(${JSON.stringify(doors)}, carry).then((ports) => { ${then} })
`

/** The doors as a box sees them once each socket is mounted, with the socket on the host as `source`. */
export const mounted = (doors: ReadonlyArray<Door>) =>
  doors.map((door, index) => ({ ...door, source: door.socket, socket: `/run/flightsteer/door-${index}` }))

/** Each door's port, by its name. */
export const Ports = Schema.Record({ key: Schema.String, value: Schema.Int })
export type Ports = typeof Ports.Type

export const gatewayUrl = (ports: Ports): string => `http://127.0.0.1:${ports.gateway ?? 0}`

/** Java takes neither its proxy nor its home from the usual variables, and Maven 3.9 must be told to heed Java's. */
const mavenOptions = (ports: Ports, home: string) =>
  [
    ...["http", "https"].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${ports.proxy}`),
    `-Daether.connector.http.useSystemProperties=true -Duser.home=${home}`,
  ].join(" ")

/** Programs disagree on the case of these names. The loopback is the box's own, so that tests can serve on it. */
export const proxyEnvironment = (ports: Ports, home: string): Record<string, string> => {
  const proxy = `http://127.0.0.1:${ports.proxy}`
  const direct = "localhost,127.0.0.1,::1"
  return {
    HTTP_PROXY: proxy,
    http_proxy: proxy,
    HTTPS_PROXY: proxy,
    https_proxy: proxy,
    NO_PROXY: direct,
    no_proxy: direct,
    MAVEN_OPTS: mavenOptions(ports, home),
  }
}
