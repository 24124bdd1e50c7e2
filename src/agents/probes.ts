import { readdirSync } from "node:fs";
import { join } from "node:path";
import { quoted } from "../../shell/quoted.js";
import type { Probed } from "../record/trace.js";
import { publicCommandOf } from "../tasks/blind-task.js";
import { PYTHON } from "../tasks/formats/format.js";
import { SCHEMA_FILE } from "../tasks/rules/sql.js";
import { runStatement } from "../tasks/rules/sqlite.js";
import type { Job } from "./agent.js";
import { essentials, excerpt } from "./excerpt.js";
import { runCommand } from "./toolbox.js";

/** What is needed to try out an answer without the task's gold or hidden tests. */

export type Probing = Pick<Job, "workspace" | "clock" | "task">;

const QUERY_TIMEOUT_S = 30;
const MAX_ROWS = 50;
const MAX_PROBED = 4000;

/** Runs a query on a copy of the task's database: its first SQLite file, or what its schema.sql makes. */
export async function query({ workspace, clock, task }: Probing, statement: string): Promise<Probed> {
  const [file] = task.dependencies.flatMap(({ source }) =>
    readdirSync(source)
      .filter((name) => /\.(sqlite3?|db)$/.test(name))
      .sort()
      .map((name) => join(source, name)),
  );
  const script = workspace.read(SCHEMA_FILE);
  if (!file && script === undefined) return { ok: null, output: "This task has no database." };
  const database = file ? { file } : { script: script ?? "" };
  const result = await runStatement(database, { statement, maxRows: MAX_ROWS }, QUERY_TIMEOUT_S, clock.signal).catch(
    () => "The attempt's time ran out.",
  );
  if (typeof result === "string") return { ok: false, output: result };
  const { rows, isCut } = result;
  const lines = [...rows.map((row) => JSON.stringify(row)), ...(isCut ? ["(more rows)"] : [])];
  return { ok: true, output: excerpt(lines.join("\n") || "(no rows)", MAX_PROBED) };
}

/** As in Automake, a probe that has nothing to try exits with this. */
const SKIPPED = 77;
const NO_TESTS = /^(# |ℹ )tests 0$|no tests ran|^Ran 0 tests|^No test(s| files) found/m;

/**
 * Tests the workspace with the task's public tests, or else by running `target`. Files that this writes are discarded.
 */
export async function test(probing: Probing, target = ""): Promise<Probed> {
  const program = target.endsWith(".py") ? PYTHON : /\.[cm]?js$/.test(target) ? "node" : undefined;
  for (const command of [publicCommandOf(probing.task.settings), program && `${program} ${quoted(`./${target}`)}`]) {
    if (!command) continue;
    const workspace = probing.workspace.fork();
    const { output, exitCode } = await runCommand({ ...probing, workspace }, { command }).finally(() =>
      workspace.close(),
    );
    if (exitCode === SKIPPED) break;
    if (!NO_TESTS.test(output))
      return {
        ok: exitCode === 0,
        output: excerpt(essentials(output) + (exitCode === null ? "\n[timed out]" : ""), MAX_PROBED),
      };
  }
  return target.endsWith(".sql")
    ? query(probing, probing.workspace.read(target) ?? "")
    : { ok: null, output: "This task has nothing to run." };
}
