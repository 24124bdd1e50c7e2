import { JSONParser } from "@streamparser/json";
import type { RowGroup } from "hyparquet";
import type * as z from "zod";
import { csvRows, repeatedIn } from "./csv.js";
import { InputError } from "./error.js";
import { check, isObject, isShallow, TOO_DEEP } from "./json.js";
import { JsonLimits } from "./json-limits.js";
import { linesIn, MAX_RECORDS, Malformed, requireShort, textIn } from "./stream.js";
import { requireFile } from "./text.js";

export const DATA_FILE = /\.((jsonl?|ndjson|csv|tsv)(\.gz)?|parquet)$/i;

export interface Found<T> {
  /** The file and the record, for a message. */
  readonly where: string;
  readonly value: T;
  /** Its key, where the records are the values of one object. */
  readonly key?: string | number | undefined;
  /** The cell separator, if the file is a CSV. */
  readonly separator?: string;
  /** The titles of a CSV's columns, in lower case and without spaces, `_` or `-`. An empty cell is not in `value`. */
  readonly titles?: readonly string[];
}

/** Where the records lie in a JSON file that is one object: in the list under a key, or as its values. */
type Nesting = { under: string } | "values";

/** The records of a JSON, JSONL, CSV or Parquet file, one at a time. Its name says which. Fields match in any letter case. */
export async function* readRecords<S extends z.ZodObject>(
  file: string,
  schema: S,
  nesting?: Nesting,
): AsyncGenerator<Found<z.infer<S>>> {
  const fields = new Map(Object.keys(schema.shape).map((field) => [plain(field), field]));
  const required = Object.keys(schema.shape).filter((field) => !schema.shape[field].safeParse(undefined).success);
  for await (const found of readValues(file, nesting, { required, knows: (title) => fields.has(plain(title)) })) {
    const { where, value } = found;
    if (!isObject(value))
      throw new InputError(`${where}: expected a record with the fields ${[...fields.values()].join(", ")}.`);
    const own = Object.entries(value).flatMap(([title, cell]) => {
      const field = fields.get(plain(title));
      return field && (cell !== null || schema.shape[field].safeParse(null).success) ? [[field, cell] as const] : [];
    });
    const twice = repeatedIn(own.map(([field]) => field));
    if (twice) throw new InputError(`${where}: two fields are named "${twice}". Rename one.`);
    const checked = check(schema, Object.fromEntries(own));
    if (checked.ok) yield { ...found, value: checked.value as z.infer<S> };
    else {
      const missing = required.find((field) => !own.some(([name]) => name === field));
      if (missing && found.separator)
        throw new InputError(`${where}: its "${missing}" is empty. Fill it in, or delete the row.`);
      const hint = missing
        ? ` It has: ${Object.keys(value).slice(0, 12).join(", ").slice(0, 300)}. Is this the right format?`
        : "";
      throw new InputError(`${where}: ${checked.error}${hint}`);
    }
  }
}

const plain = (name: string): string => name.toLowerCase().replaceAll(/[\s_-]/g, "");

interface Columns {
  readonly required: readonly string[];
  knows(title: string): boolean;
}

/** Like `readRecords`, without checking the records against a schema. */
export async function* readValues(
  file: string,
  nesting: Nesting | undefined,
  columns: Columns = { required: [], knows: () => false },
): AsyncGenerator<Found<unknown>> {
  requireFile(file);
  const name = file.replace(/\.gz$/i, "");
  if (/\.(parquet\.gz|xlsx?|ods|zip|tar(\.gz)?|arrow)$/i.test(file))
    throw new InputError(
      `${file}: expected .json, .jsonl, .csv or .tsv, with or without .gz, or .parquet. Unpack it, or save it as one.`,
    );
  let read = 0;
  try {
    const values = /\.parquet$/i.test(file)
      ? inParquet(file, columns)
      : /\.[ct]sv$/i.test(name)
        ? inCsv(file, columns)
        : /\.(jsonl|ndjson)$/i.test(name)
          ? inLines(file)
          : inJson(file, nesting);
    for await (const { place, ...found } of values) {
      read += 1;
      yield { where: `${file}, ${place ?? `record ${read}`}`, ...found };
    }
  } catch (error) {
    throw error instanceof Malformed ? new InputError(`${file}, record ${read + 1}: ${error.message}.`) : error;
  }
}

type Values = AsyncGenerator<Omit<Found<unknown>, "where"> & { place?: string }>;

async function* inCsv(file: string, { required, knows }: Columns): Values {
  const isHeader = (cells: string[]) =>
    cells.filter(knows).length >= 2 && required.every((field) => cells.some((cell) => plain(cell) === plain(field)));
  const wanted = required.length === 1 ? `${required} and another that is read` : required.join(", ");
  for await (const { row, cells, separator, titles } of csvRows(file, isHeader, wanted))
    yield { place: `row ${row}`, value: cells, separator, titles: titles.map(plain) };
}

async function* inLines(file: string): Values {
  let line = 0;
  for await (const text of linesIn(file)) {
    line += 1;
    if (text.trim() === "") continue;
    new JsonLimits().add(text);
    let value: unknown;
    try {
      value = JSON.parse(text);
    } catch (error) {
      throw new InputError(
        `${file}, line ${line}: expected one JSON record (${(error as Error).message}).${text.trimStart().startsWith("[") ? " The name of a list must end in .json." : ""}`,
      );
    }
    yield { place: `line ${line}`, value };
  }
}

/** A list's items, or an object's nested records, or else the values that follow each other in the file. */
async function* inJson(file: string, nesting: Nesting | undefined): Values {
  const ready: { value: unknown; key: string | number | undefined }[] = [];
  const limits = new JsonLimits();
  let parser: JSONParser | undefined;
  let unread = 0;
  const open = (text: string) => {
    const isList = text.trimStart().startsWith("[");
    const path = isList || nesting === "values" ? "$.*" : nesting ? `$.${nesting.under}.*` : "$";
    const opened = new JSONParser({ paths: [path], keepStack: false, separator: "" });
    opened.onValue = ({ value, key }) => ready.push({ value, key });
    return opened;
  };
  const attempt = (action: () => void) => {
    try {
      return void action();
    } catch (error) {
      return new Malformed(`it is cut off, or is not valid JSON (${(error as Error).message.slice(0, 120)})`);
    }
  };
  for await (const text of textIn(file)) {
    parser ??= text.trim() ? open(text) : undefined;
    limits.add(text);
    const problem = attempt(() => parser?.write(text));
    unread = ready.length > 0 ? 0 : unread + text.length;
    if (ready.length > 0) limits.next();
    yield* ready.splice(0);
    if (problem) throw problem;
    requireShort(unread);
  }
  const problem = attempt(() => parser?.end());
  if (problem) throw problem;
}

/** One row group is in memory at a time, and of it only the columns that are wanted. */
async function* inParquet(file: string, { knows }: Columns): Values {
  const [{ asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects, parquetSchema }, { compressors }] =
    await Promise.all([import("hyparquet"), import("hyparquet-compressors")]);
  const damaged = (error: Error) =>
    Promise.reject(new Malformed(`it is cut off, or is not Parquet (${error.message})`));
  const buffer = await asyncBufferFromFile(file);
  const metadata = await parquetMetadataAsync(buffer).catch(damaged);
  const schema = await Promise.resolve(metadata).then(parquetSchema).catch(damaged);
  const titles = schema.children.map(({ element }) => element.name);
  const columns = titles.some(knows) ? titles.filter(knows) : titles;
  let rowStart = 0;
  for (const group of metadata.row_groups) {
    requireFitting(group, new Set(columns));
    const rowEnd = rowStart + Number(group.num_rows);
    const rows = await parquetReadObjects({ file: buffer, metadata, columns, rowStart, rowEnd, compressors }).catch(
      damaged,
    );
    for (const row of rows) {
      if (!isShallow(row)) throw new Malformed(TOO_DEEP);
      yield { value: asJson(row) };
    }
    rowStart = rowEnd;
  }
}

const MAX_GROUP_BYTES = 2 * 1024 ** 3;
const MAX_GROUP_VALUES = 50_000_000;

/** A few bytes of Parquet can stand for any number of values, so a group is judged by what the footer says of it. */
function requireFitting(group: RowGroup, wanted: ReadonlySet<string>): void {
  const chunks = group.columns.flatMap(({ meta_data: chunk }) =>
    chunk && wanted.has(chunk.path_in_schema[0] ?? "") ? [chunk] : [],
  );
  const total = (field: "num_values" | "total_uncompressed_size") =>
    chunks.reduce((sum, chunk) => sum + Number(chunk[field]), 0);
  for (const [count, limit, unit] of [
    [Number(group.num_rows), MAX_RECORDS, "rows"],
    [total("num_values"), MAX_GROUP_VALUES, "values"],
    [total("total_uncompressed_size"), MAX_GROUP_BYTES, "bytes"],
  ] as const) {
    if (count > limit)
      throw new Malformed(`a row group has ${count} ${unit}, and the limit is ${limit}. Save it with smaller groups`);
  }
}

function asJson(value: unknown): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (value instanceof Date) return value.toISOString().replace("T00:00:00.000Z", "");
  // A 32-bit 27.8 is read as 27.799999237.
  if (typeof value === "number" && !Number.isInteger(value) && Math.fround(Number(value.toPrecision(7))) === value)
    return Number(value.toPrecision(7));
  if (Array.isArray(value)) return value.map(asJson);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, asJson(inner)]));
}
