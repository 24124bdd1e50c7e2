import type { SummaryOf } from "../../record/summary.js";
import { count, percent, points, table } from "../../report/text.js";

type Readout = SummaryOf<"probe">;

export function probeLine({ question, void: isVoid, predictions }: Readout): string {
  const tested = predictions.filter(({ isControl }) => !isControl);
  const [held, wrong, undecided] = ["held", "wrong", "undecided"].map(
    (name) => tested.filter(({ mark }) => mark === name).length,
  );
  return `${question} ${isVoid ? "Void: a control failed or lacks evidence, so this probe says nothing." : `Of ${count(tested.length, "prediction")}, ${held} held, ${wrong} wrong and ${undecided} undecided.`}`;
}

export const readoutRows = ({ predictions }: Readout): string[][] => [
  ["result", "prediction", "checked as", "observed"],
  ...predictions.map(({ says, measure, arm, minus, atLeast, atMost, estimate, mark, isControl }) => {
    const shown = minus === undefined ? percent : points;
    const bounds = [
      atLeast !== undefined && `at least ${shown(atLeast)}`,
      atMost !== undefined && `at most ${shown(atMost)}`,
    ];
    return [
      isControl ? `control ${mark === "wrong" ? "failed" : mark}` : mark,
      says,
      `${measure} of ${arm}${minus === undefined ? "" : ` less ${minus}`}: ${bounds.filter(Boolean).join(" and ")}`,
      estimate
        ? shown(estimate.value) + (isControl ? "" : ` (${estimate.interval.map(shown).join(" to ")})`)
        : "too little evidence",
    ];
  }),
];

export const armRows = ({ arms }: Readout): string[][] => [
  ["arm", "role", "measured"],
  ...arms.map(({ name, role, measures }) => [
    name,
    role,
    measures?.map(({ measure, hits, total }) => `${measure} ${hits}/${total}`).join(", ") ?? "not finished",
  ]),
];

export const describeProbe = (summary: Readout): string[] => [
  probeLine(summary),
  ...table(readoutRows(summary)),
  "",
  ...table(armRows(summary)),
];
