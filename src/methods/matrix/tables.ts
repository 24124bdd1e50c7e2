import { count, percent, points } from "../../report/text.js";
import { total } from "../../stats/sums.js";
import { describeP } from "../shared/pair-rows.js";
import type { MatrixTable } from "./summary.js";

export type Tested = MatrixTable["contrasts"][number];

/** The three tables, as rows of plain text under a row of titles. */
export function matrixTables({ rows, contrasts, ablations }: MatrixTable): { title: string; cells: string[][] }[] {
  const rate = ({ mean, interval }: { mean: number; interval: number[] }) =>
    `${(100 * mean).toFixed(1)} (${interval.map((end) => (100 * end).toFixed(1)).join(" to ")})`;
  const label = ({ suite, model, method }: Pick<Tested, "suite" | "model" | "method">) => [suite, model, method];
  const test = ({ gain, interval, p }: Pick<Tested, "gain" | "interval" | "p">) => [
    `${points(gain)} (${interval.map(points).join(" to ")})`,
    describeP(p),
  ];
  const titles = ["Suite", "Model", "Method"];
  const sections = [
    {
      title: "Held-out results",
      cells: [
        [
          ...titles,
          "Tasks",
          "Seed harness",
          "Champion",
          "Gain",
          "p",
          "Promoted",
          "Candidates",
          "Search tokens",
          "Tokens a run",
        ],
        ...rows.map((row) => [
          ...label(row),
          String(row.tasks),
          rate(row.seed),
          rate(row.champion),
          ...test(row),
          `${row.promoted}/${row.seeds}`,
          row.candidates.toFixed(1),
          ...[row.searchTokens, row.runTokens].map((tokens) => tokens.toLocaleString("en-US")),
        ]),
      ],
    },
    {
      title: "Between methods",
      cells: [
        [...titles, "Against", "Gain", "p"],
        ...contrasts.map((row) => [...label(row), row.against, ...test(row)]),
      ],
    },
    {
      title: "Ablation by layer",
      cells: [
        [...titles, "Layer", "Champion without it", "Gain from it", "p"],
        ...ablations.map((row) => [...label(row), row.layer, rate(row.without), ...test(row)]),
      ],
    },
  ];
  return sections.filter(({ cells }) => cells.length > 1);
}

export function matrixNotes({ tests, alpha, rows, ablations, warnings }: MatrixTable): string[] {
  const missing = total([...rows, ...ablations].map((row) => row.missing));
  return [
    `In percent, on the scorecard tasks, averaged over the seeds. Means have 95% intervals. The ${count(tests, "paired test")} share an error rate of ${percent(alpha)}: each p and each gain's interval is adjusted for that (Bonferroni).`,
    ...warnings,
    ...(missing > 0 ? [`${count(missing, "pair")} gave no evidence, and count against each gain's interval.`] : []),
  ];
}
