import type { SummaryOf } from "../../record/summary.js";
import { clipped, describeCost, MAX_ROWS, table } from "../../report/text.js";

const shown = (value: unknown): string => clipped(typeof value === "string" ? value : JSON.stringify(value), 500);

export const customLine = ({ name, result, status }: SummaryOf<"custom">): string =>
  status !== "complete"
    ? `${name} has not ended.`
    : result === null
      ? `${name} has ended.`
      : `${name}: ${shown(result)}`;

export const harnessRows = ({ harnesses }: SummaryOf<"custom">): string[][] => [
  ["harness", "green", "cost"],
  ...harnesses.map(({ name, passed, total, spend }) => [name, `${passed} of ${total}`, describeCost(spend)]),
];

export const decisionRows = ({ decisions }: SummaryOf<"custom">): string[][] =>
  decisions.map(({ name, value }) => [name, shown(value)]);

export const describeCustom = (summary: SummaryOf<"custom">): string[] => [
  customLine(summary),
  ...(summary.harnesses.length > 0 ? table(harnessRows(summary).slice(0, MAX_ROWS)) : []),
  ...(summary.decisions.length > 0 ? ["Decisions:", ...table(decisionRows(summary).slice(-MAX_ROWS))] : []),
];
