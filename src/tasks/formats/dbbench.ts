import * as z from "zod";
import { DATA_FILE, readRecords } from "../../input/records.js";
import { Unusable } from "../environments/built-in.js";
import { quotedName, SCRIPT_FILE } from "../environments/database.js";
import { table as rule } from "../rules/table.js";
import { type Format, maybeJson, treeOf } from "./format.js";
import { type Calls, hiddenOf, STATE_FILE, stateAfter } from "./hosted.js";

const Cell = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const Table = z.object({
  table_name: z.string(),
  table_info: z.object({ columns: z.array(z.object({ name: z.string() })), rows: z.array(z.array(Cell)) }),
});

const Entry = z.object({
  description: z.string().trim().min(1),
  add_description: z.string().default(""),
  table: maybeJson(z.union([z.array(Table).min(1), Table.transform((one) => [one])])),
  type: maybeJson(z.array(z.string())),
  label: maybeJson(z.array(Cell.transform(String))),
  answer_md5: z.string().optional(),
});

/** AgentBench's DBBench: a question on a table, or a change to it. */
export const dbbench: Format = {
  flags: [],
  files: DATA_FILE,
  async *read(file, context) {
    for await (const { where, value } of readRecords(file, Entry)) {
      const { description, add_description: about, table: tables, type, label } = value;
      yield {
        where,
        prefix: "db",
        tags: type.map((name) => name.toLowerCase()),
        async make(store) {
          const md5 = /[\da-f]{32}/.exec(value.answer_md5 ?? "")?.[0];
          if (!md5 && /^(insert|update|delete)$/i.test(type[0] ?? ""))
            return { skipped: "it is a change, and has no answer_md5" };
          const workspace = treeOf(store, { [SCRIPT_FILE]: tables.map(scriptOf).join("") });
          const gold = md5 ? { table: tables[0]?.table_name ?? "", md5 } : { values: label };
          const changes: Calls = md5 ? label.map((statement) => ["sql", { statement: fromMySql(statement) }]) : [];
          const calls: Calls = [...changes, ["answer", { values: md5 ? [] : label }]];
          const state = await stateAfter("database", { workspace, store, interrupt: context.interrupt }, calls).catch(
            (error) => (error instanceof Unusable ? undefined : Promise.reject(error)),
          );
          if (state === undefined) return { skipped: "its table does not load in SQLite" };
          if (rule.mark(state, gold, undefined).results[0]?.status !== "pass")
            return { skipped: "its own statement does not give its answer_md5 in SQLite" };
          return {
            prompt: `${description}\n\n${about}\nEvery column is TEXT, so cast one to compare it as a number.`,
            workspace,
            settings: { environment: "database", turns: 15, rule: "table", write: [STATE_FILE] },
            hidden: hiddenOf(store, gold, calls),
          };
        },
      };
    }
  },
};

const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`;

/** MySQL compares text without its case. */
function scriptOf({ table_name, table_info: { columns, rows } }: z.infer<typeof Table>): string {
  const name = quotedName(table_name);
  const values = rows.map(
    (row) =>
      `INSERT INTO ${name} VALUES (${row.map((cell) => (cell === null ? "NULL" : literal(String(cell)))).join(", ")});\n`,
  );
  return `CREATE TABLE ${name} (${columns.map((column) => `${quotedName(column.name)} TEXT COLLATE NOCASE`).join(", ")});\n${values.join("")}`;
}

/** In MySQL a backslash escapes, and double quotes make a text too. */
const fromMySql = (statement: string): string =>
  statement.replaceAll(/`[^`]*`|(['"])((?:\\.|\1\1|(?!\1)[^\\])*)\1/gs, (whole, quote?: string, text = "") =>
    quote
      ? literal(
          text.replaceAll(
            new RegExp(`\\\\(.)|${quote}(${quote})`, "gs"),
            (_: string, escaped?: string, doubled?: string) => (escaped === "n" ? "\n" : (escaped ?? doubled)),
          ),
        )
      : whole,
  );
