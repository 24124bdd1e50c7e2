import * as z from "zod";
import { textOf } from "../../../shell/tree.js";
import { runStatement, type SqlJob, type StatementResult } from "../rules/sqlite.js";
import { type BuiltIn, type EnvironmentContext, refuse, tool, Unusable } from "./built-in.js";

export const SCRIPT_FILE = "database.sql";
const STATEMENT_TIMEOUT_S = 60;

/** An SQLite database to query and to change. */
export async function database({ workspace, store, interrupt }: EnvironmentContext): Promise<BuiltIn> {
  const script = textOf(workspace.get(SCRIPT_FILE), store);
  if (script === undefined) throw new Unusable(`the task's workspace has no ${SCRIPT_FILE}`);
  let state: SqlJob["database"] = { script };
  const run = async (statement: string, maxRows: number): Promise<StatementResult> => {
    const result = await runStatement(state, { statement, maxRows }, STATEMENT_TIMEOUT_S, interrupt);
    return typeof result === "string" ? refuse(result) : result;
  };
  const listed = await run("SELECT name FROM sqlite_master WHERE type = 'table'", 1000).catch((error: Error) => {
    throw new Unusable(`${SCRIPT_FILE}: ${error.message}`);
  });
  let answer: string[] | undefined;

  const tools = {
    sql: tool(
      "Run one SQLite statement. Put names with spaces or signs in backticks.",
      z.object({ statement: z.string().max(30_000) }),
      async ({ statement }) => {
        const { columns, rows, isCut, changed } = await run(statement, MAX_ROWS_SHOWN);
        if (changed) state = { base64: changed.base64 };
        return columns.length === 0
          ? `Done. Rows changed: ${changed?.rows ?? 0}.`
          : { columns, rows, ...(isCut && { note: "more rows follow" }) };
      },
    ),
    answer: tool(
      "End the task. Give the values that were asked for, or none if the task was to change the table.",
      z.object({ values: z.array(z.union([z.string(), z.number()], "expected a text or a number")).max(1000) }),
      ({ values }) => {
        answer = values.map(String);
        return "Received.";
      },
      true,
    ),
  };
  const rowsOf = async (name: string) => {
    const found = await run(`SELECT * FROM ${quotedName(name)}`, MAX_ROWS_KEPT).catch(() => undefined);
    return found && !found.isCut ? found.rows : null;
  };
  return {
    tools,
    async end() {
      const tables: Record<string, unknown> = {};
      // A table that was dropped, or has grown past the limit, is null.
      for (const [name] of listed.rows) tables[String(name)] = await rowsOf(String(name));
      return JSON.stringify({ answer, tables });
    },
  };
}

const MAX_ROWS_SHOWN = 200;
const MAX_ROWS_KEPT = 100_000;

export const quotedName = (name: string): string => `"${name.replaceAll('"', '""')}"`;
