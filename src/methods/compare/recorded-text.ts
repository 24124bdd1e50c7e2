import { listed } from "../../record/words.js";
import { count, dollars, percent, points, table } from "../../report/text.js";
import { contrastRows, describeP, span } from "../shared/pair-rows.js";
import { headline } from "./headline.js";
import type { OutsideComparison } from "./outside.js";
import type { recordedSummary } from "./summary.js";

/** What is printed of a comparison of results that were recorded elsewhere. */

type Sides = { a: { label: string }; b: { label: string } };

export function describeRecorded(
  summary: Sides &
    ReturnType<typeof recordedSummary> & {
      skipped: string[];
      taskColumn: string;
      repeatingColumn: string | null;
      similarNames: string[];
    },
): string[] {
  const { units, pairs, skipped, taskColumn, repeatingColumn, similarNames } = summary;
  return [
    headline(summary),
    ...table([
      ...testRows(summary),
      [
        "evidence",
        `${count(units, "task")}${pairs > units ? `, from ${pairs} rows: the rows of one task count as one` : ""}`,
      ],
      ["tasks", `named by ${columnTitled(taskColumn)}`],
      ...contrastRows(summary, ["A", "B"]),
      ...(skipped.length > 0 ? [["skipped", `as summaries: ${listed(skipped)}`]] : []),
      ...(similarNames.length > 0 ? [["similar names", `counted as separate tasks: ${listed(similarNames)}`]] : []),
    ]),
    ...(repeatingColumn === null
      ? []
      : [
          `Each row counts as a task, but ${columnTitled(repeatingColumn)} repeats. If that names the task, p overstates the evidence: give it the title "task".`,
        ]),
    "The test holds only if no one chose these tasks or columns by looking at the results.",
  ];
}

export function describeOutside(summary: OutsideComparison): string[] {
  const { a, b, units, cost, unmatched } = summary;
  const amount = (value: number) => (cost?.unit === "usd" ? dollars(value) : count(Math.round(value), "token"));
  const leftOut = [...unmatched.onlyA, ...unmatched.onlyB];
  return [
    headline(summary),
    ...table([
      ...testRows(summary),
      [
        "evidence",
        `${count(units, "task")}, with ${count(a.trials, "trial")} of A and ${b.trials} of B: the trials of one task count as one`,
      ],
      ["read as", [...new Set([a.format, b.format])].join(" and ")],
      ...contrastRows(summary, ["A", "B"]),
      ...(cost
        ? [
            [
              "cost",
              `${amount(cost.a)} a trial for A and ${amount(cost.b)} for B, which is ${cost.ratio.toFixed(2)} times, on ${count(cost.tasks, "task")}`,
            ],
          ]
        : []),
      ...(a.errors + b.errors > 0
        ? [["errors", `${a.errors} of A and ${b.errors} of B have no score, and count as failures`]]
        : []),
      ...(leftOut.length > 0
        ? [["left out", `${count(leftOut.length, "task")} that only one side has: ${listed(leftOut, 3)}`]]
        : []),
    ]),
    "The test holds only if no one chose these tasks or systems by looking at the results.",
  ];
}

const testRows = ({ gain, interval, alpha, p }: ReturnType<typeof recordedSummary>): string[][] => [
  ["gain", `${points(gain)} points, with an approximate ${percent(1 - alpha)} interval of ${span(interval)}`],
  ["p", `${describeP(p)}, two-sided, by the exact paired test`],
];

const columnTitled = (title: string): string => (title ? `the column "${title}"` : "a column with no title");
