import type { PairedUnit } from "../../record/decisions.js";
import { pairedRunAt, unitsAt } from "../../record/pairs.js";
import type { RecordOf } from "../../record/record.js";
import { withFactRows } from "../../report/document.js";
import type { Finding, Summary } from "../../report/method.js";
import { lineageSections } from "../../report/sections/lineage.js";
import { count, points } from "../../report/text.js";
import { describeReuse } from "../shared/forecast-text.js";
import { ceilingWarnings, claimRow, contrastRows, costRows, gateSections, unshownBy } from "../shared/pair-rows.js";
import type { CompareContract } from "./contract.js";
import { costFindings, costSentence, describeGain, headline, tokenWarnings } from "./headline.js";
import { reusedSections, reusedWarnings } from "./reuse-text.js";
import type { CompareResult } from "./summary.js";

export function reportComparison(
  summary: Summary<CompareResult>,
  { contract, events, blobs }: RecordOf<CompareContract>,
): Finding {
  const { rates, reuse } = summary;
  const { harness, challenger, origins, test } = contract;
  const [found = "", ...details] = comparisonLines(summary);
  return {
    found,
    details,
    sure: `B's gain is ${describeGain(summary)}. ${details.join(" ")}`.trimEnd(),
    unshown: unshownBy(summary, [2]),
    warnings: [
      describeReuse(reuse) ?? [],
      reusedWarnings(contract.reused),
      tokenWarnings(summary),
      summary.goal === "better" ? ceilingWarnings("A", rates.a) : [],
    ].flat(),
    sections: withFactRows("Evidence", comparisonRows(summary, unitsAt(events, "compare"))),
    appendix: () => [
      ...gateSections(events, "compare", test, summary.gate),
      ...reusedSections(contract.reused),
      ...lineageSections(blobs, [
        { title: `A (${origins.a.label})`, parent: null, harness },
        { title: `B (${origins.b.label})`, parent: harness, harness: challenger },
      ]),
    ],
    columnOf: ({ place }) => pairedRunAt(place)?.side.toUpperCase(),
    harnessNames: new Map([
      [challenger.doc, "B"],
      [harness.doc, harness.doc === challenger.doc ? "A and B" : "A"],
    ]),
    hasSides: true,
  };
}

function comparisonLines(summary: Summary<CompareResult>): string[] {
  const { units, stopped, unitsNeeded, goal, lean, interval } = summary;
  if (units === 0) return ["Inconclusive: no task has had both of its runs."];
  const why = {
    clear: "It ran enough tasks to decide.",
    hopeless:
      "It stopped early, as the tasks that were left could hardly have shown a gain. --keep-going runs every task.",
    "no-evidence": 'Too many runs gave no evidence. "ralph tasks check" says what is wrong with a task.',
    "out-of-tasks": "It ran out of tasks.",
  };
  if (goal === "cheaper")
    return [costSentence(summary), headline(summary), ...(stopped === "no-evidence" ? [why[stopped]] : [])];
  return [
    headline(summary),
    ...(lean === "worse" ? [`Its gain is at most ${points(interval[1])} points.`] : []),
    ...(stopped
      ? [why[stopped] + (unitsNeeded ? ` At this rate an answer would take about ${count(unitsNeeded, "task")}.` : "")]
      : []),
    ...costFindings(summary),
  ];
}

function comparisonRows(summary: Summary<CompareResult>, compared: readonly PairedUnit[]): string[][] {
  const { units, runsUsed, reused, claim } = summary;
  if (units === 0) return [];
  const tasks = new Set(compared.flatMap(({ pairs }) => pairs.map(({ task }) => task))).size;
  const runs = count(runsUsed, reused ? "new run" : "run");
  const evidence =
    tasks > units
      ? `${count(tasks, "task")} in ${count(units, "group")}, ${runs}; in these figures a group counts as one task`
      : `${count(units, "task")}, ${runs}`;
  return [
    ["gain", describeGain(summary)],
    ["evidence", evidence],
    ...(reused
      ? [["reused", `${count(reused.runs, "run")} of A from ${reused.dir}, head ${reused.head.slice(0, 12)}`]]
      : []),
    ...contrastRows(summary, ["A", "B"]),
    ...costRows(summary, ["A", "B"]),
    claimRow(claim),
  ];
}
