import { type ContractOf, isSimulated } from "../record/contract.js";
import type { MatrixTable } from "../record/matrix.js";
import type { SummaryOf } from "../record/summary.js";
import { describeP } from "./comparison.js";
import { asCsv } from "./export.js";
import { markdownTable } from "./markdown.js";
import { count, inert, oneLine, percent, points, SIMULATED, table, typed } from "./text.js";

type Matrix = ContractOf<"matrix">;
type Tested = MatrixTable["contrasts"][number];

/** The three tables, as rows of plain text under a row of titles. */
export function sectionsOf({ rows, contrasts, ablations }: MatrixTable): { title: string; cells: string[][] }[] {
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

export function notesOn({ tests, alpha, rows, ablations, warnings }: MatrixTable): string[] {
  const missing = [...rows, ...ablations].reduce((pairs, row) => pairs + row.missing, 0);
  return [
    `In percent, on the scorecard tasks, averaged over the seeds. Means have 95% intervals. The ${count(tests, "paired test")} share an error rate of ${percent(alpha)}: each p and each gain's interval is adjusted for that (Bonferroni).`,
    ...warnings,
    ...(missing > 0 ? [`${count(missing, "pair")} gave no evidence, and count against each gain's interval.`] : []),
  ];
}

const allNotes = (found: MatrixTable, contract: Matrix): string[] => [
  ...notesOn(found),
  ...(contract.caveats ?? []),
  ...(isSimulated(contract) ? [SIMULATED] : []),
];

function markdown(found: MatrixTable, contract: Matrix): string {
  const tables = sectionsOf(found).map(
    ({ title, cells: [titles = [], ...rows] }) => `## ${title}\n\n${markdownTable(titles, rows)}`,
  );
  return `${[...tables, ...allNotes(found, contract)].join("\n\n")}\n`;
}

const TEX_WORDS: Readonly<Record<string, string>> = {
  "\\": "backslash",
  "~": "asciitilde",
  "^": "asciicircum",
  "<": "less",
  ">": "greater",
  "|": "bar",
};

function latex(found: MatrixTable, contract: Matrix): string {
  const text = (plain: string) =>
    inert(oneLine(plain)).replaceAll(/[\\~^<>|&%$#_{}]/g, (sign) =>
      TEX_WORDS[sign] ? `\\text${TEX_WORDS[sign]}{}` : `\\${sign}`,
    );
  // A bracket or a star after a row's end would be read as its argument.
  const line = (row: string[]) => `${row.map((cell) => text(cell).replace(/^[[*]/, "{$&}")).join(" & ")} \\\\`;
  const tables = sectionsOf(found).map(({ title, cells: [titles = [], ...rows] }) =>
    [
      "\\begin{table}\n\\centering\\small",
      `\\caption{${text([`${title}.`, ...allNotes(found, contract)].join(" "))}}`,
      `\\begin{tabular}{lll${"r".repeat(titles.length - 3)}}`,
      ...["\\toprule", line(titles), "\\midrule", ...rows.map(line), "\\bottomrule"],
      "\\end{tabular}\n\\end{table}\n",
    ].join("\n"),
  );
  return `% Needs \\usepackage{booktabs}.\n${tables.join("\n")}`;
}

/** One row for each test, in fractions. */
function csv({ rows, contrasts, ablations, warnings }: MatrixTable, contract: Matrix): string {
  type Mean = MatrixTable["rows"][number]["seed"];
  const spread = (name: string, found?: Mean) => ({
    [name]: found?.mean,
    [`${name}Lower`]: found?.interval[0],
    [`${name}Upper`]: found?.interval[1],
  });
  const flat = (
    { suite, model, method, gain, interval, p, missing }: Omit<Tested, "against">,
    against: string,
    other?: Mean,
  ) => {
    const own = rows.find((row) => row.suite === suite && row.model === model && row.method === method);
    const { tasks, seeds, promoted, candidates, searchTokens, runTokens, champion } = own ?? {};
    const test = { gain, gainLower: interval[0], gainUpper: interval[1], p, missing };
    const caveat = [...warnings, ...(contract.caveats ?? [])].join(" ");
    const simulated = contract.cells.some((cell) => cell.model === model && cell.simulated);
    return {
      suite,
      model,
      method,
      against,
      tasks,
      seeds,
      promoted,
      candidates,
      ...spread("champion", champion),
      ...spread("other", other),
      ...test,
      searchTokens,
      runTokens,
      simulated,
      caveat,
    };
  };
  return asCsv([
    ...rows.map((row) => flat(row, "seed harness", row.seed)),
    ...contrasts.map((row) =>
      flat(
        row,
        row.against,
        rows.find(({ suite, model, method }) => suite === row.suite && model === row.model && method === row.against)
          ?.champion,
      ),
    ),
    ...ablations.map((row) => flat(row, `without ${row.layer}`, row.without)),
  ]);
}

export const TABLE_FORMS = { "table.md": markdown, "table.csv": csv, "table.tex": latex };

export function describeMatrix(summary: SummaryOf<"matrix">): string[] {
  const { cells, files, rows } = summary;
  return [
    `${cells.filter(({ finished }) => finished).length} of ${count(cells.length, "cell")} finished.`,
    ...sectionsOf(summary).flatMap(({ title, cells: own }) => ["", `${title}:`, ...table(own)]),
    ...(rows.length > 0 ? ["", ...notesOn(summary)] : []),

    ...(files.length > 0 ? [`Written: ${files.map(typed).join(", ")}`] : []),
  ];
}
