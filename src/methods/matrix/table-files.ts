import { isSimulated } from "../../record/contract.js";
import { asCsv } from "../../report/export.js";
import { inert } from "../../report/inert.js";
import { markdownTable } from "../../report/markdown.js";
import { oneLine, SIMULATED } from "../../report/text.js";
import type { MatrixContract } from "./contract.js";
import type { MatrixTable } from "./summary.js";
import { matrixNotes, matrixTables, type Tested } from "./tables.js";

/** A matrix's tables, in the forms that a paper takes them in. */

const allNotes = (found: MatrixTable, contract: MatrixContract): string[] => [
  ...matrixNotes(found),
  ...(contract.caveats ?? []),
  ...(isSimulated(contract) ? [SIMULATED] : []),
];

function markdown(found: MatrixTable, contract: MatrixContract): string {
  const tables = matrixTables(found).map(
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

function latex(found: MatrixTable, contract: MatrixContract): string {
  const text = (plain: string) =>
    inert(oneLine(plain)).replaceAll(/[\\~^<>|&%$#_{}]/g, (sign) =>
      TEX_WORDS[sign] ? `\\text${TEX_WORDS[sign]}{}` : `\\${sign}`,
    );
  // A bracket or a star after a row's end would be read as its argument.
  const line = (row: string[]) => `${row.map((cell) => text(cell).replace(/^[[*]/, "{$&}")).join(" & ")} \\\\`;
  const tables = matrixTables(found).map(({ title, cells: [titles = [], ...rows] }) =>
    [
      "\\begin{table}\n\\centering\\small",
      `\\caption{${text([`${title}.`, ...allNotes(found, contract)].join(" "))}}`,
      `\\begin{tabular}{lll${"r".repeat(titles.length - 3)}}`,
      "\\toprule",
      line(titles),
      "\\midrule",
      ...rows.map(line),
      "\\bottomrule",
      "\\end{tabular}\n\\end{table}\n",
    ].join("\n"),
  );
  return `% Needs \\usepackage{booktabs}.\n${tables.join("\n")}`;
}

/** One row for each test, in fractions. */
function csv({ rows, contrasts, ablations, warnings }: MatrixTable, contract: MatrixContract): string {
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
