import { tabled } from "../document.js";
import type { Finding, Summary } from "../method.js";
import { percent, points } from "../text.js";

/** Adds the gain on synthetic tasks and on the others apart, so that one is not read as the other. */
export function withOrigins(finding: Finding, { origins = [] }: Summary): Finding {
  const rows = origins.map(({ stage, origin, units, rates, gain, interval }) => [
    stage === "compare" ? origin : `${origin}, ${stage}`,
    String(units),
    [rates.a, rates.b].map((rate) => (rate === null ? "-" : percent(rate))).join(" to "),
    `${points(gain)} (${interval.map(points).join(" to ")})`,
  ]);
  const note =
    "A gain on synthetic faults need not hold on real changes. The 95% intervals are approximate, and decide nothing.";
  return {
    ...finding,
    sections: [
      ...(finding.sections ?? []),
      ...tabled("By how the tasks were made", ["", "tasks", "green", "gain in points"], rows, note),
    ],
  };
}
