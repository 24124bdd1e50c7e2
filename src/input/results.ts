import Papa from "papaparse";
import { countIn, firstRows, isMarkdownRule, MAX_TITLE_ROWS, requireNarrow, SEPARATORS } from "./csv.js";
import { withoutPadding } from "./csv-padding.js";
import { didYouMean, InputError } from "./error.js";
import { MAX_RECORDS } from "./stream.js";
import { describeColumn, taskColumnAmong } from "./task-column.js";
import { readText } from "./text.js";

const MAX_RESULTS_BYTES = 64 * 1024 * 1024;

/** One row of recorded results. Each is a pass rate, from 0 to 1. */
interface ResultRow {
  readonly task: string;
  readonly a: number;
  readonly b: number;
}

interface Results {
  readonly rows: ResultRow[];
  /** The names of the rows that were left out as summaries. */
  readonly skipped: string[];
  /** The title of the column that names the task, which may be empty. */
  readonly taskColumn: string;
  /** The title of a column that may name the task instead, which would make some rows trials of one task. */
  readonly repeatingColumn: string | null;
}

/** The table may instead have a row for each trial, with the systems' names in a column. */
export class NoSuchColumn extends InputError {}

/** Two columns of a CSV, and the one that names the task. The header is the first row that names both. */
export function readResults(file: string, names: readonly [string, string]): Results {
  const text = readText(file, MAX_RESULTS_BYTES);
  if (countIn(text, "\n") > MAX_RECORDS + MAX_TITLE_ROWS)
    throw new InputError(`${file}: it has more than ${MAX_RECORDS} rows, which is the limit.`);
  const { delimiter, header, columns } = findHeader(file, text, names);
  const { data, errors } = Papa.parse<string[]>(withoutPadding(text, delimiter), {
    delimiter,
    transform: (cell) => cell.trim(),
  });
  const fail = (row: number, problem: string): never => {
    throw new InputError(`${file}, row ${row + 1}: ${problem}.`);
  };
  const broken = errors.find(({ row = 0 }) => row >= header);
  if (broken) fail(broken.row ?? 0, broken.message.toLowerCase());
  const titles = data[header] ?? [];
  const titleRow = titles.join();
  const filled = data.flatMap((cells, row) => {
    const given = columns.map((column) => cells[column] ?? "");
    if (row <= header || cells.join() === titleRow || given.every((cell) => cell === "")) return [];
    return isMarkdownRule(cells, delimiter) ? [] : [{ cells, row, given }];
  });
  if (filled.length === 0) throw new InputError(`${file}: it has no results under its header.`);
  const unfilled = names.find((_, side) => filled.length > 1 && filled.every(({ given }) => given[side] === ""));
  if (unfilled) throw new InputError(`${file}: the column "${unfilled}" is empty in every row. Name one with results.`);
  // A real task may be named "sum" too, but its results are then 0 or 1.
  const mayBeTotal = ({ given }: (typeof filled)[number]) => !given.every((cell) => Number.isInteger(rateOf(cell)));
  const body = filled.filter(({ cells }) => !cells.some((cell) => SUMMARY.test(cell)));
  const sample = (body.length > 0 ? body : filled).map(({ cells }) => cells);
  const others = titles.map((title, at) => ({ at, title })).filter(({ at }) => !columns.includes(at));
  const taskColumn = taskColumnAmong(others, sample, file);

  const skipped: string[] = [];
  const rows = filled.flatMap((found) => {
    const { cells, row, given } = found;
    const task = cells[taskColumn.at]?.normalize() ?? "";
    const label = task || (cells.find(Boolean) ?? "");
    if (SUMMARY.test(label) && (task === "" || mayBeTotal(found))) {
      skipped.push(label);
      return [];
    }
    if (task === "") fail(row, `it names no task in ${describeColumn(taskColumn)}`);
    if (cells.findLastIndex((cell) => cell !== "") >= titles.length)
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
  return { rows, skipped, taskColumn: taskColumn.title, repeatingColumn: taskColumn.rival?.title ?? null };
}

const SUMMARY = /^(grand )?(totals?|sum|mean|average):?$/i;

/** A title may stand above the header, so the separator is the one under which some early row names both columns. */
function findHeader(file: string, text: string, names: readonly [string, string]) {
  const tables = SEPARATORS.map((delimiter) => ({
    delimiter,
    rows: firstRows(text, delimiter).map((cells) => {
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
      return { delimiter, header, columns: found.flat() };
    }
  }

  if (/^\s*(\[\s*)?\{\s*"/.test(text))
    throw new InputError(`${file}: it is JSON, so its name must end in .json or .jsonl.`);
  const widest = tables
    .flatMap(({ rows }) => rows)
    .map((cells) => cells.filter(Boolean))
    .reduce((a, b) => (b.length > a.length ? b : a), []);
  const missing = names.find((name) => columnsNamed(name, widest).length === 0) ?? names[0];
  const known =
    widest.length > 1
      ? ` Its columns are: ${widest.slice(1, 9).join(", ").slice(0, 400)}${widest.length > 9 ? ", ..." : "."}`
      : "";
  throw new NoSuchColumn(`${file}: it has no column "${missing}".${didYouMean(missing, widest) || known}`);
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

export function rateOf(cell: string): number | undefined {
  if (/^(true|yes|pass(ed)?|green|resolved)$/i.test(cell)) return 1;
  if (/^(false|no|fail(ed)?|red|unresolved)$/i.test(cell)) return 0;
  const [, digits, percent] = /^\+?((?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?)\s*(%?)$/i.exec(cell) ?? [];
  const rate = Number(digits?.replace(",", ".")) / (percent ? 100 : 1);
  return rate <= 1 ? rate : undefined;
}
