import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { parentPort } from "node:worker_threads";
import initSqlJs, { type Database, type SqlValue, type Statement } from "sql.js";
import { sameBag, sameSet } from "./rows.js";
import { GOLD_FAILS, SAME_ROWS, type SqlJob, type StatementResult, UNREADABLE } from "./sqlite.js";

const MAX_ROWS = 1_000_000;
const MAX_PAGES = 16_384;
const MAX_RESULT_LENGTH = 8 * 1024 * 1024;

// Otherwise sql.js replaces SQLite's own log() and others by functions that differ from them.
const SQL = await initSqlJs({ useOldExtensionFunctions: false } as object);

parentPort?.on("message", ({ database, queries, statement }: SqlJob) => {
  let db: Database | undefined;
  try {
    db =
      "file" in database
        ? new SQL.Database(withoutLog(readFileSync(database.file)))
        : "base64" in database
          ? new SQL.Database(Buffer.from(database.base64, "base64"))
          : new SQL.Database().run(database.script);
    const schema = db.exec("SELECT sql || ';' FROM sqlite_master WHERE sql NOT NULL AND name NOT LIKE 'sqlite_%'");
    db.run(statement ? `PRAGMA max_page_count = ${MAX_PAGES}` : "PRAGMA query_only = ON");
    parentPort?.postMessage(null);
    parentPort?.postMessage(
      statement ? executed(db, statement) : queries ? compared(db, queries) : (schema[0]?.values.join("\n\n") ?? ""),
    );
  } catch (error) {
    parentPort?.postMessage(UNREADABLE + messageOf(error));
  } finally {
    db?.close();
  }
});

/** A copy in memory has no write-ahead log, whatever its header says. */
const withoutLog = (bytes: Buffer): Buffer => (bytes[18] === 2 ? bytes.fill(1, 18, 20) : bytes);

const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error)).slice(0, 500);

/**
 * Compares the rows of two queries. The agent may see the returned text, so it must reveal nothing of the gold's rows.
 */
function compared(db: Database, { gold, given, compare, isOrdered }: NonNullable<SqlJob["queries"]>): string {
  let wanted: string[][];
  try {
    wanted = [...rowsOf(db, gold)];
  } catch (error) {
    return GOLD_FAILS + messageOf(error);
  }
  try {
    const rows = rowsOf(db, given);
    const isSame = compare === "set" ? sameSet(wanted, rows) : sameBag(wanted, rows, isOrdered);
    return isSame ? SAME_ROWS : "The rows are not those that were asked for.";
  } catch (error) {
    return `The query fails: ${messageOf(error)}`;
  }
}

function* rowsOf(db: Database, query: string): Generator<string[]> {
  // A PRAGMA takes effect as it is prepared, and can set limits for every later database of this thread.
  if (!/^(SELECT|WITH|VALUES)\b/i.test(withoutComments(query))) throw new Error("expected a SELECT statement");
  const statement = onlyStatement(db, query);
  for (let count = 1; statement.step(); count++) {
    if (count > MAX_ROWS) throw new Error(`it gives over ${MAX_ROWS} rows`);
    yield (statement as Exact).get(null, { useBigInt: true }).map(keyOf);
  }
}

function onlyStatement(db: Database, text: string): Statement {
  const statements = db.iterateStatements(text);
  const statement = statements.next().value;
  if (withoutComments(statements.getRemainingSQL()).replaceAll(";", "").trim() !== "")
    throw new Error("expected one statement");
  return statement;
}

/** Other pragmas, and attached files, would outlast this database in the thread. */
const ALLOWED = /^(SELECT|WITH|VALUES|INSERT|REPLACE|UPDATE|DELETE|CREATE|ALTER|DROP|PRAGMA\s+table_info)\b/i;

function executed(db: Database, { statement: text, maxRows }: NonNullable<SqlJob["statement"]>): string {
  try {
    if (!ALLOWED.test(withoutComments(text)))
      throw new Error("expected SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP or PRAGMA table_info");
    if (/^CREATE\s+TEMP/i.test(withoutComments(text)))
      throw new Error("a temporary table would not last. Leave TEMP out");
    const version = () =>
      db.exec("SELECT total_changes(), schema_version FROM pragma_schema_version")[0]?.values.join();
    const before = version();
    const statement = onlyStatement(db, text);
    const rows: StatementResult["rows"] = [];
    let length = 0;
    let hasMore = statement.step();
    for (; hasMore && rows.length < maxRows && length < MAX_RESULT_LENGTH; hasMore = statement.step()) {
      rows.push((statement as Exact).get(null, { useBigInt: true }).map(shown));
      length += JSON.stringify(rows.at(-1)).length;
    }
    const columns = statement.getColumnNames();
    statement.free();
    const changed =
      version() === before
        ? undefined
        : { rows: db.getRowsModified(), base64: Buffer.from(db.export()).toString("base64") };
    return JSON.stringify({ columns, rows, isCut: hasMore, changed } satisfies StatementResult);
  } catch (error) {
    return `SQLite: ${messageOf(error)}`;
  }
}

function shown(value: SqlValue | bigint): string | number | null {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  return value instanceof Uint8Array ? "(bytes)" : value;
}

const withoutComments = (text: string): string => text.replaceAll(/--[^\n]*|\/\*[\s\S]*?(\*\/|$)/g, " ").trim();

type Exact = Statement & { get(params: null, config: { useBigInt: true }): (SqlValue | bigint)[] };

/** Equal where Python's values are: 1 is 1.0, and is not "1". Bytes that are not UTF-8 are dropped from text. */
function keyOf(value: SqlValue | bigint): string {
  if (typeof value === "string")
    return `'${value.length > 100 ? hash("sha256", value) : value.replaceAll("\ufffd", "")}`;
  if (value instanceof Uint8Array) return `x${hash("sha256", value)}`;
  return String(typeof value === "number" && Number.isInteger(value) ? BigInt(value) : value);
}
