import { on } from "node:events";
import { Worker } from "node:worker_threads";
import { bundled } from "../../input/files.js";

/** With no queries and no statement, it asks for the database's CREATE statements. */
export interface SqlJob {
  readonly database: { readonly file: string } | { readonly script: string } | { readonly base64: string };
  /** May write. The answer is a StatementResult as JSON, or else what went wrong. */
  readonly statement?: { readonly statement: string; readonly maxRows: number };
  readonly queries?: {
    readonly gold: string;
    readonly given: string;
    readonly compare: "bag" | "set";
    readonly isOrdered: boolean;
  };
}

export interface StatementResult {
  readonly columns: string[];
  readonly rows: (string | number | null)[][];
  readonly isCut: boolean;
  /** Set if the statement wrote: the number of changed rows, and the new database. */
  readonly changed?: { readonly rows: number; readonly base64: string } | undefined;
}

export const SAME_ROWS = "The rows are the same.";
export const UNREADABLE = "The database cannot be read: ";
export const GOLD_FAILS = "The gold query fails: ";

/** The result of one statement, or else what went wrong. */
export async function runStatement(
  database: SqlJob["database"],
  statement: NonNullable<SqlJob["statement"]>,
  timeoutS: number,
  interrupt: AbortSignal,
): Promise<StatementResult | string> {
  const said = await inSqlite({ database, statement }, timeoutS, interrupt);
  return said.startsWith("{") ? JSON.parse(said) : said;
}

const idle: Worker[] = [];

/** SQLite runs as WebAssembly in a thread, where it reaches no file and can be ended in the middle of a query. */
export async function inSqlite(job: SqlJob, timeoutS: number, interrupt: AbortSignal): Promise<string> {
  const worker = idle.pop() ?? new Worker(bundled("dist/sqlite-thread.js"));
  const timeout = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  try {
    worker.ref();
    worker.postMessage(job);
    const signal = AbortSignal.any([interrupt, timeout.signal]);
    for await (const [text] of on(worker, "message", { signal })) {
      // The first message says that the database is loaded, which is no part of a query's time.
      if (text === null) {
        timer = setTimeout(() => timeout.abort(), timeoutS * 1000);
        continue;
      }
      worker.unref();
      idle.push(worker);
      return text;
    }
    throw new Error("it ended");
  } catch (error) {
    await worker.terminate();
    interrupt.throwIfAborted();
    return timeout.signal.aborted
      ? `The queries took over ${timeoutS} s.`
      : `SQLite failed: ${(error as Error).message}`;
  } finally {
    clearTimeout(timer);
  }
}
