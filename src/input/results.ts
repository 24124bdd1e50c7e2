import Papa from "papaparse";
import { countIn, MAX_TITLE_ROWS, requireNarrow, SEPARATORS } from "./csv.js";
import { didYouMean, InputError } from "./error.js";
import { MAX_RECORDS } from "./stream.js";
import { readText } from "./text.js";

const MAX_RESULTS_BYTES = 64 * 1024 * 1024;

/** One row of recorded results. Each is a pass rate, from 0 to 1. */
interface ResultRow {
  readonly task: string;
  readonly a: number;
  readonly b: number;
}

/** Two columns of a CSV whose first column names the task. The header is the first row that names both. */
export function readResults(file: string, names: readonly [string, string]): { rows: ResultRow[]; skipped: string[] } {
  const text = readText(file, MAX_RESULTS_BYTES);
  if (countIn(text, "\n") > MAX_RECORDS + MAX_TITLE_ROWS)
    throw new InputError(`${file}: it has more than ${MAX_RECORDS} rows, which is the limit.`);
  const { delimiter, header, columns } = findHeader(file, text, names);
  const { data, errors } = Papa.parse<string[]>(text, { delimiter });
  const fail = (row: number, problem: string): never => {
    throw new InputError(`${file}, row ${row + 1}: ${problem}.`);
  };
  const broken = errors.find(({ row = 0 }) => row >= header);
  if (broken) fail(broken.row ?? 0, broken.message.toLowerCase());
  const titles = data[header] ?? [];
  const titleRow = titles.join();
  const first = Math.min(
    ...[header, header + 1]
      .map((row) => data[row]?.findIndex((cell) => cell.trim() !== "") ?? -1)
      .filter((at) => at >= 0),
  );

  const skipped: string[] = [];
  const rows = data.flatMap((cells, row) => {
    const [task = "", ...given] = [first, ...columns].map((column) => cells[column]?.trim() ?? "");
    const isHeader = row <= header || cells.join() === titleRow;
    if (isHeader || given.every((cell) => cell === "")) return [];
    // Skip a row of totals. A real task may be named "sum" too, but its results are then 0 or 1.
    if (SUMMARY.test(task) && !given.every((cell) => Number.isInteger(rateOf(cell)))) {
      skipped.push(task);
      return [];
    }
    if (task === "") fail(row, "its first column names no task");
    if (cells.findLastIndex((cell) => cell.trim() !== "") >= titles.length)
      fail(row, `it has more cells than the header. Put quotes around a cell that holds "${delimiter}"`);
    const [a = 0, b = 0] = given.map((cell, side) => {
      if (cell === "")
        fail(row, `"${names[side]}" is empty. Write 0 if that run failed, or delete the row if it was never made`);
      return (
        rateOf(cell) ??
        fail(
          row,
          `expected 0, 1, a rate between them, or a word such as pass or fail in "${names[side]}", but got "${cell.slice(0, 40)}"`,
        )
      );
    });
    return [{ task, a, b }];
  });
  if (rows.length === 0) throw new InputError(`${file}: it has no results under its header.`);
  return { rows, skipped };
}

const SUMMARY = /^(grand )?(totals?|sum|mean|average):?$/i;

/** A title may stand above the header, so the separator is the one under which some early row names both columns. */
function findHeader(file: string, text: string, names: readonly [string, string]) {
  const tables = SEPARATORS.map((delimiter) => ({
    delimiter,
    rows: Papa.parse<string[]>(text, { delimiter, preview: MAX_TITLE_ROWS }).data.map((cells) => {
      requireNarrow(file, cells);
      return cells.map((cell) => cell.trim());
    }),
  }));
  for (const { delimiter, rows } of tables) {
    for (const [header, cells] of rows.entries()) {
      const found = names.map((name) => columnsNamed(name, cells));
      if (found.some((columns) => columns.length === 0)) continue;
      const twice = found.findIndex((columns) => columns.length > 1);
      if (twice >= 0)
        throw new InputError(`${file}, row ${header + 1}: two columns are named "${names[twice]}". Rename one.`);
      if (found.flat().includes(0))
        throw new InputError(`${file}: the first column must name the task, and cannot hold results.`);
      return { delimiter, header, columns: found.flat() };
    }
  }
  const widest = tables
    .flatMap(({ rows }) => rows)
    .map((cells) => cells.filter(Boolean))
    .reduce((a, b) => (b.length > a.length ? b : a), []);
  const missing = names.find((name) => columnsNamed(name, widest).length === 0) ?? names[0];
  const known =
    widest.length > 1
      ? ` Its columns are: ${widest.slice(1, 9).join(", ").slice(0, 400)}${widest.length > 9 ? ", ..." : "."}`
      : "";
  throw new InputError(`${file}: it has no column "${missing}".${didYouMean(missing, widest) || known}`);
}

/** By its exact name where there is one, and otherwise whatever its letter case and spacing. */
function columnsNamed(name: string, cells: readonly string[]): number[] {
  const under = (plain: (text: string) => string) =>
    cells.flatMap((cell, column) => (plain(cell) === plain(name) ? [column] : []));
  const exact = under((text) => text.trim());
  return exact.length > 0
    ? exact
    : under((text) =>
        text
          .normalize()
          .toLowerCase()
          .replaceAll(/[\s_-]+/g, " ")
          .trim(),
      );
}

function rateOf(cell: string): number | undefined {
  if (/^(true|yes|pass(ed)?|green|resolved)$/i.test(cell)) return 1;
  if (/^(false|no|fail(ed)?|red|unresolved)$/i.test(cell)) return 0;
  const [, digits, percent] = /^\+?((?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?)\s*(%?)$/i.exec(cell) ?? [];
  const rate = Number(digits?.replace(",", ".")) / (percent ? 100 : 1);
  return rate <= 1 ? rate : undefined;
}
