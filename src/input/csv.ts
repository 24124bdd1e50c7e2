import Papa from "papaparse";
import { withoutPadding } from "./csv-padding.js";
import { InputError } from "./error.js";
import { requireFewValues } from "./json-limits.js";
import { requireShort, textIn } from "./stream.js";

export const SEPARATORS = [",", ";", "\t", "|"];
export const MAX_TITLE_ROWS = 50;
/** A spreadsheet holds 16,384. */
const MAX_COLUMNS = 20_000;

export function requireNarrow(file: string, cells: readonly string[]): void {
  if (cells.length > MAX_COLUMNS)
    throw new InputError(`${file}: a row has ${cells.length} columns, and the limit is ${MAX_COLUMNS}.`);
}

export function countIn(text: string, mark: string): number {
  let count = 0;
  for (let at = text.indexOf(mark); at !== -1; at = text.indexOf(mark, at + 1)) count += 1;
  return count;
}

/** The first name that stands twice. Empty ones do not count. */
export function repeatedIn(names: readonly string[]): string | undefined {
  const seen = new Set<string>();
  for (const name of names) {
    if (name && seen.has(name)) return name;
    seen.add(name);
  }
  return undefined;
}

/** The rows among which the header is looked for. */
export const firstRows = (text: string, delimiter: string): string[][] =>
  Papa.parse<string[]>(withoutPadding(text, delimiter), { delimiter, preview: MAX_TITLE_ROWS }).data;

/** The line of dashes under the header of a Markdown table. */
export const isMarkdownRule = (cells: readonly string[], separator: string): boolean =>
  separator === "|" && cells.every((cell) => /^(:?-+:?)?$/.test(cell.trim()));

/** A row's cells under the header's titles. */
interface CsvRow {
  readonly row: number;
  readonly cells: Record<string, string>;
  readonly separator: string;
  readonly titles: readonly string[];
}

/** Streams the rows under the first that `isHeader` accepts. Titles above it, empty rows and empty cells are left out. */
export async function* csvRows(
  file: string,
  isHeader: (cells: string[]) => boolean,
  wanted: string,
): AsyncGenerator<CsvRow> {
  const separator = await separatorOf(file, isHeader, wanted);
  let titles: string[] | undefined;
  let row = 0;
  for await (const { data, errors } of parsed(file, separator)) {
    row += 1;
    requireNarrow(file, data);
    if (!titles) {
      if (isHeader(data)) titles = data.map((title) => title.trim());
      const twice = repeatedIn(titles ?? []);
      if (twice) throw new InputError(`${file}, row ${row}: two columns are named "${twice}". Rename one.`);
      continue;
    }
    const filled = data.flatMap((cell, column) => (cell.trim() ? [[titles?.[column], cell] as const] : []));
    if (errors[0]) throw new InputError(`${file}, row ${row}: ${errors[0].message.toLowerCase()}.`);
    if (filled.some(([title]) => title === undefined))
      throw new InputError(
        `${file}, row ${row}: it has more cells than the header. Put quotes around a cell that holds "${separator}".`,
      );
    if (filled.length > 0 && !isHeader(data) && !isMarkdownRule(data, separator))
      yield { row, cells: Object.fromEntries(filled), separator, titles };
  }
}

async function separatorOf(file: string, isHeader: (cells: string[]) => boolean, wanted: string): Promise<string> {
  let start = "";
  for await (const text of textIn(file)) {
    start += text;
    if (start.length > 60_000) break;
  }
  const found = SEPARATORS.find((delimiter) => firstRows(start, delimiter).some(isHeader));
  if (!found)
    throw new InputError(
      `${file}: no row is a header with ${wanted ? `the columns ${wanted}` : "two of the expected columns"}.`,
    );
  return found;
}

/** The last row of a piece may be cut short, so it is parsed again with the next. */
async function* parsed(file: string, delimiter: string): AsyncGenerator<Papa.ParseStepResult<string[]>> {
  const rowsOf = (text: string) => {
    const rows: Papa.ParseStepResult<string[]>[] = [];
    Papa.parse<string[]>(text, { delimiter, newline: "\n", step: (row) => rows.push(row) });
    return rows;
  };
  let rest = "";
  let enough = 0;
  let cells = 0;
  for await (const text of textIn(file)) {
    rest += text;
    cells += countIn(text, delimiter);
    requireShort(rest.length);
    requireFewValues(cells);
    if (rest.length < enough) continue;
    const lines = rest.lastIndexOf("\n") + 1;
    rest = withoutPadding(rest.slice(0, lines), delimiter) + rest.slice(lines);
    const whole = rowsOf(rest).slice(0, -1);
    yield* whole;
    rest = rest.slice(whole.at(-1)?.meta.cursor ?? 0);
    cells = countIn(rest, delimiter);
    enough = 2 * rest.length;
  }
  yield* rowsOf(withoutPadding(rest, delimiter));
}
