import { readdirSync, readFileSync } from "node:fs"
import { Option } from "effect"

const list = Option.liftThrowable(() => readdirSync("/proc"))
const read = Option.liftThrowable((pid: number, file: string) => readFileSync(`/proc/${pid}/${file}`, "latin1"))

/** Empty where there is no `/proc`, as on macOS. There, a process group is all that can be found of a tree. */
const pids = () =>
  Option.getOrElse(list(), () => [])
    .map(Number)
    .filter(Number.isInteger)

/** The name in `stat` may hold anything, so fields are counted from its closing bracket. */
const parentOf = (pid: number) =>
  Option.getOrUndefined(
    Option.map(read(pid, "stat"), (stat) => Number(stat.slice(stat.lastIndexOf(")")).split(" ")[2])),
  )

/** These processes and all of their descendants, parents first. */
export const treeOf = (roots: Iterable<number>): ReadonlySet<number> => {
  const parents = pids().map((pid) => ({ pid, parent: parentOf(pid) }))
  const tree = new Set(roots)
  for (const member of tree) for (const { pid, parent } of parents) if (parent === member) tree.add(pid)
  return tree
}

/** The processes that were started with this `NAME=value` in their environment. */
export const markedWith = (entry: string): ReadonlyArray<number> =>
  pids().filter((pid) => Option.exists(read(pid, "environ"), (text) => text.split("\0").includes(entry)))

/** A negative id names a process group. A process that has already ended is no error. */
export const signal = Option.liftThrowable((pid: number, name: NodeJS.Signals) => process.kill(pid, name))

/** A process's id in its own pid namespace. */
export const innerId = (pid: number): number =>
  Number(/^NSpid:.*\s(\d+)$/m.exec(Option.getOrElse(read(pid, "status"), () => ""))?.[1])
