import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";
import type { Chart, Point } from "../document.js";
import { inert } from "../inert.js";
import { clipped } from "../text.js";

const { document } = parseHTML("<html></html>");

/** As SVG, in the page's own colours. */
export function drawChart({ x, y, isCurve, points }: Chart): string {
  const ranged = points.filter(({ interval }) => interval);
  const ends = { x: "x", y1: (point: Point) => point.interval?.[0], y2: (point: Point) => point.interval?.[1] };
  const colour = "var(--accent)";
  const isCount = points.every((point) => Number.isInteger(point.x));
  // Names that would be written over each other are left to the chart's table.
  const xs = points.map((point) => point.x);
  const least = Math.min(...xs);
  const widest = Math.max(...xs) - least;
  const named: Point[] = [];
  for (const point of points.filter(({ name }) => name))
    if (named.every((other) => Math.abs(other.x - point.x) > widest / 4 || Math.abs(other.y - point.y) > 0.06))
      named.push(point);
  const isNear = (point: Point) => point.x - least > 0.7 * widest;
  const label = {
    x: "x",
    y: "y",
    text: ({ name = "" }: Point) => clipped(inert(name), 24),
    dy: -7,
    stroke: "var(--card)",
    fill: "currentColor",
  };
  return Plot.plot({
    document,
    width: 400,
    height: isCurve ? 200 : 240,
    marginTop: 26,
    marginBottom: 36,
    style: { fontSize: "12px", fontFamily: "inherit" },
    x: {
      label: x,
      labelAnchor: "center",
      labelArrow: false,
      ticks: 4,
      inset: 12,
      ...(isCount && { tickFormat: (tick: number) => (Number.isInteger(tick) ? tick.toLocaleString("en-US") : "") }),
    },
    y: {
      label: y === "race score" ? y : `${y} (${y === "gain" ? "points" : "%"})`,
      labelArrow: false,
      grid: true,
      ticks: 4,
      ...(y !== "race score" && {
        domain: [y === "gain" ? -1 : 0, 1],
        tickFormat: (tick: number) => String(Math.round(100 * tick)),
      }),
    },
    marks: [
      Plot.ruleY([0], { strokeOpacity: 0.5 }),
      isCurve && points.length > 1
        ? Plot.areaY(ranged, { ...ends, fill: colour, fillOpacity: 0.15 })
        : Plot.ruleX(ranged, { ...ends, stroke: colour, strokeOpacity: 0.4 }),
      isCurve ? Plot.lineY(points, { x: "x", y: "y", stroke: colour }) : null,
      Plot.dot(points, { x: "x", y: "y", fill: colour, r: isCurve ? 2.5 : 4 }),
      Plot.text(named.filter(isNear), { ...label, dx: -6, textAnchor: "end" }),
      Plot.text(
        named.filter((point) => !isNear(point)),
        { ...label, dx: 6, textAnchor: "start" },
      ),
    ],
  }).outerHTML;
}
