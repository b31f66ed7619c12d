import type { Comparison, Figures } from "./figures.ts"

interface Panel {
  readonly title: string
  readonly value: (figures: Figures) => number
  readonly label: (value: number) => string
}

const panels: ReadonlyArray<Panel> = [
  {
    title: "Agent time",
    value: (f) => f.agentSeconds / 3600,
    label: (hours) => `${hours.toFixed(hours < 10 ? 1 : 0)} h`,
  },
  { title: "Median wait after a push", value: (f) => (f.waitP50 ?? 0) / 60, label: (min) => `${min.toFixed(1)} min` },
  {
    title: "Stale results",
    value: (f) => (100 * f.staleResults) / f.results,
    label: (share) => `${share.toFixed(1)}%`,
  },
]

const size = { names: 104, panel: 232, bar: 152, top: 44, row: 28 }

/** It brings its own background, so it reads the same whether or not the page's theme is the system's. */
const style = `
  text { font: 14px system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; fill: #1f2328 }
  rect { fill: #9198a1 } .card { fill: #fff; stroke: #d1d9e0 } rect.ours { fill: #0969da }
  text.ours, .title { font-weight: 600 } .note { font-size: 12px; fill: #59636e }
  @media (prefers-color-scheme: dark) {
    text { fill: #f0f6fc } .note { fill: #9198a1 }
    rect { fill: #656c76 } .card { fill: #0d1117; stroke: #3d444d } rect.ours { fill: #4493f8 }
  }`

/** Three bar charts, side by side, over a line that says what they are. */
export const renderChart = (comparison: Comparison, note: string): string => {
  const rows = Object.entries(comparison).map(([name, figures], index) => ({
    name,
    figures,
    y: size.top + index * size.row,
    kind: name === "flightsteer" ? ' class="ours"' : "",
  }))
  const width = size.names + panels.length * size.panel
  const height = size.top + rows.length * size.row + 34

  const panel = ({ title, value, label }: Panel, index: number) => {
    const x = size.names + index * size.panel
    const most = Math.max(...rows.map(({ figures }) => value(figures))) || 1
    return [
      `<text class="title" x="${x}" y="28">${title}</text>`,
      ...rows.map(({ figures, y, kind }) => {
        const length = Math.max(1, Math.round((size.bar * value(figures)) / most))
        return (
          `<rect${kind} x="${x}" y="${y}" width="${length}" height="18" rx="2"/>` +
          `<text${kind} x="${x + length + 6}" y="${y + 14}">${label(value(figures))}</text>`
        )
      }),
    ]
  }

  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img">`,
    `<title>${panels.map(({ title }) => title).join("; ")}. Lower is better. ${note}</title>`,
    `<style>${style}\n</style>`,
    `<rect class="card" x="0.5" y="0.5" width="${width - 1}" height="${height - 1}" rx="6"/>`,
    ...rows.map(
      ({ name, y, kind }) => `<text${kind} x="${size.names - 10}" y="${y + 14}" text-anchor="end">${name}</text>`,
    ),
    ...panels.flatMap(panel),
    `<text class="note" x="${size.names}" y="${height - 14}">${note}</text>`,
    "</svg>\n",
  ].join("\n")
}
