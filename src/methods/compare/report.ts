import type { Claim } from "../../record/claims.js";
import type { contrast, Interval, measure } from "../../record/pair-statistics.js";
import type { SummaryOf } from "../../record/summary.js";
import { listed } from "../../record/words.js";
import { count, describeCost, oneLine, percent, points, table } from "../../report/text.js";
import { describeReuse } from "../shared/forecast-text.js";
import type { recordedSummary } from "./summary.js";

type Sides = { a: { label: string }; b: { label: string } };
type Decided = Sides & Pick<SummaryOf<"compare">, "decision" | "margin">;

export function describeComparison(summary: SummaryOf<"compare">): string[] {
  const warning = summary.units > 0 && describeReuse(summary.reuse);
  return [...comparisonLines(summary), ...table(comparisonRows(summary)), ...(warning ? [`Warning: ${warning}`] : [])];
}

export function comparisonLines(summary: SummaryOf<"compare">): string[] {
  const { units, stopped, unitsNeeded } = summary;
  if (units === 0) return ["Inconclusive: no task has had both of its runs."];
  const why = {
    clear: "The evidence for that is complete.",
    hopeless: "It stopped early, as the gain worth finding had become unlikely. --keep-going runs every task.",
    "no-evidence": 'Too many runs gave no evidence. "ralph tasks check" says what is wrong with a task.',
    "out-of-tasks": "It ran out of tasks.",
  };
  return [
    headline(summary),
    ...(stopped
      ? [why[stopped] + (unitsNeeded ? ` At this rate an answer would take about ${count(unitsNeeded, "task")}.` : "")]
      : []),
  ];
}

export function comparisonRows(summary: SummaryOf<"compare">): string[][] {
  const { gain, interval, alpha, units, runsUsed, claim } = summary;
  if (units === 0) return [];
  return [
    [
      "gain",
      `${points(gain)} points, within ${span(interval)}; each end holds with ${percent(1 - alpha)} confidence, wherever it stopped`,
    ],
    ["evidence", `${count(units, "task")}, ${count(runsUsed, "run")}`],
    ...contrastRows(summary, ["A", "B"]),
    ...costRows(summary, ["A", "B"]),
    claimRow(claim),
  ];
}

export function describeRecorded(
  summary: Sides & ReturnType<typeof recordedSummary> & { skipped: string[] },
): string[] {
  const { gain, interval, alpha, p, units, pairs, skipped } = summary;
  return [
    headline(summary),
    ...table([
      ["gain", `${points(gain)} points, with an approximate ${percent(1 - alpha)} interval of ${span(interval)}`],
      ["p", `${describeP(p)}, two-sided, by the exact paired test`],
      [
        "evidence",
        `${count(units, "task")}${pairs > units ? `, from ${pairs} rows: the rows of one task count as one` : ""}`,
      ],
      ...contrastRows(summary, ["A", "B"]),
      ...(skipped.length > 0 ? [["skipped", `as summaries: ${listed(skipped)}`]] : []),
    ]),
    "The test holds only if no one chose these tasks or columns by looking at the results.",
  ];
}

function headline({ decision, a, b, margin }: Decided): string {
  const A = `A (${a.label})`;
  const B = `B (${b.label})`;
  return oneLine(
    {
      better: `Better: ${B} beats ${A}.`,
      worse: `Worse: ${B} loses to ${A}.`,
      equivalent: `Equivalent: ${B} is within ${points(margin).slice(1)} points of ${A}.`,
      inconclusive: `Inconclusive: nothing shows that ${B} is better than ${A}, or worse.`,
    }[decision],
  );
}

export const span = ([lower, upper]: Interval): string => `${points(lower)} to ${points(upper)}`;

export const describeP = (p: number): string => (p < 0.001 ? p.toExponential(2) : p.toPrecision(3));

export const claimRow = ({ level, text }: Claim): string[] => [
  "claim",
  level > 0 ? `level ${level} of 6: ${text}` : text,
];

export function contrastRows(
  { rates, flipped, metric = "green" }: ReturnType<typeof contrast> & { metric?: string },
  [a, b]: readonly [string, string],
): string[][] {
  const moved = (["gained", "lost"] as const).map((way) => [
    way,
    flipped[way].length > 0 ? `${flipped[way].length}: ${listed(flipped[way])}` : "none",
  ]);
  return rates.a === null || rates.b === null
    ? []
    : [[metric, `${a} ${percent(rates.a)}, ${b} ${percent(rates.b)}`], ...moved];
}

export function costRows(
  { cost, seconds, missing, pairs }: ReturnType<typeof measure> & { seconds: { a: number; b: number } },
  [a, b]: readonly [string, string],
): string[][] {
  const each = (total: number) => `${(total / Math.max(1, pairs)).toFixed(1)} s`;
  return [
    [
      "cost",
      cost.a.calls + cost.b.calls === 0
        ? "no model calls"
        : `${a} ${describeCost(cost.a)}, ${b} ${describeCost(cost.b)}: ${cost.ratio.toFixed(2)} times`,
    ],
    ["time", `${a} ${each(seconds.a)}, ${b} ${each(seconds.b)} of the agent's work a run`],
    ...(missing > 0
      ? [["missing", `${missing} of ${count(pairs, "pair")} gave no evidence, and count against any finding`]]
      : []),
  ];
}
