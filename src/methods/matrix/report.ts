import { tabled } from "../../report/document.js";
import type { Finding, Summary } from "../../report/method.js";
import { count, typed } from "../../report/text.js";
import type { MatrixResult } from "./summary.js";
import { matrixNotes, matrixTables } from "./tables.js";

export function reportMatrix(summary: Summary<MatrixResult>): Finding {
  const { rows, cells, alpha, files } = summary;
  const [method = "", ...warnings] = matrixNotes(summary);
  const wins = rows.filter(({ gain, p }) => gain > 0 && p <= alpha).length;
  const lines = [
    `${cells.filter(({ finished }) => finished).length} of ${count(cells.length, "cell")} finished.`,
    ...(files.length > 0 ? [`Written: ${files.map(typed).join(", ")}`] : []),
  ];
  return {
    found: `In ${wins} of ${count(rows.length, "row")}, the champions beat the seed harness on held-out tasks.`,
    sure: method,
    unshown: "What another search would find: the tests are about these champions.",
    warnings,
    sections: [
      ...matrixTables(summary).flatMap(({ title, cells: [titles = [], ...own] }) => tabled(title, titles, own)),
      { title: "The matrix", blocks: [{ kind: "text", lines: rows.length > 0 ? [method, ...lines] : lines }] },
    ],
    appendix: () =>
      tabled(
        "Cells",
        ["cell", "finished", "promoted"],
        cells.map(({ name, finished, promoted }) => [name, finished ? "yes" : "no", promoted?.slice(0, 12) ?? "-"]),
        "Each is an experiment with a report of its own, under cells/.",
      ),
  };
}
