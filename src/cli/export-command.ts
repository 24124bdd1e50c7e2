import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { text as readAll } from "node:stream/consumers";
import ndjson from "ndjson";
import { EMPTY } from "../../shell/tree.js";
import { findExperimentFolder } from "../experiment/folder.js";
import { readVerified } from "../experiment/stored.js";
import { InputError } from "../input/error.js";
import { isNewFolder } from "../input/files.js";
import { METHODS } from "../methods/registry.js";
import { loadChanges } from "../record/changes.js";
import { type Contract, isSimulated, modelLabel } from "../record/contract.js";
import { type ExperimentRecord, requireOwnRuns } from "../record/record.js";
import { contractAt } from "../record/sides.js";
import { trajectoryReader } from "../report/atif.js";
import { csvOf, type Exported, exportedRuns, rowOf } from "../report/export.js";
import { count, footer, typed } from "../report/text.js";
import { type Arguments, flagsOf } from "../settings/arguments.js";
import { patchOf } from "../tasks/git-patch.js";
import { requireOutput } from "./output.js";
import { print, printJson, printToStderr } from "./terminal.js";
import { ExportFlags } from "./usage/settings.js";

export async function exportResults(argv: Arguments): Promise<void> {
  const { dir, to, trial, side, json, format: named } = flagsOf(ExportFlags, argv);
  const format = named ?? (to ? /\.(csv|jsonl)$/.exec(to.toLowerCase())?.[1] : "csv");
  if (!format)
    throw new InputError(`--to: expected a name that ends in .csv or .jsonl, but got ${to}. Or name the --format.`);
  if (json && !to)
    throw new InputError(
      "--json tells what was written to a file, so name one with --to. For rows of JSON, use --format jsonl.",
    );
  const record = requireOwnRuns(readVerified(findExperimentFolder(dir), METHODS));
  if (format === "atif") requireNewFolder(to);
  else if (to) requireOutput(to, record.dir);
  const runs = exportedRuns(record).filter(
    (run) =>
      run.trial === (trial ?? run.trial) &&
      run.side === (side ?? run.side) &&
      (format !== "atif" || run.run.attempts.length > 0),
  );
  if (runs.length === 0)
    throw new InputError(`${record.dir}: it has no ${(trial ?? side) === undefined ? "" : "such "}run to export.`);

  if (format === "atif") writeTrajectories(record, runs, to ?? "");
  else await writeRows(record, runs, format, to);

  const { head, ending, contract } = record;
  const simulated = isSimulated(contract);
  if (json)
    printJson({
      dir: record.dir,
      head,
      status: ending.status,
      simulated,
      format,
      file: resolve(to ?? ""),
      rows: runs.length,
    });
  else
    printToStderr([
      `${count(runs.length, "run")}${to ? ` written to ${typed(to)}` : ""}${ending.status === "complete" ? "" : ", of an experiment that is not complete"}.`,
      ...footer(head, simulated),
    ]);
}

async function writeRows(record: ExperimentRecord, runs: readonly Exported[], format: string, to: string | undefined) {
  const rows = () => runs.map((run) => rowOf(record, run));
  const text =
    format === "csv" ? csvOf(rows()) : await linesOf(format === "jsonl" ? rows() : await predictionsOf(record, runs));
  if (to) writeFileSync(to, text);
  else if (process.stdout.isTTY) print([text.trimEnd()]);
  else process.stdout.write(text);
}

function requireNewFolder(to: string | undefined): void {
  if (!to || !isNewFolder(to))
    throw new InputError("--format atif writes a file for each run. Name a new folder with --to.");
}

/** The files are numbered, as two places may differ only in what a file's name cannot hold. */
function writeTrajectories(record: ExperimentRecord, runs: readonly Exported[], to: string): void {
  const trajectoryOf = trajectoryReader(record);
  mkdirSync(to, { recursive: true });
  for (const [index, run] of runs.entries()) {
    const name = `${index + 1}-${run.task.id.replaceAll(/[^\w.-]/g, "_").slice(0, 100)}.json`;
    writeFileSync(join(to, name), `${JSON.stringify(trajectoryOf(run), null, 2)}\n`);
  }
}

function linesOf(values: readonly object[]): Promise<string> {
  const lines = ndjson.stringify();
  for (const value of values) lines.write(value);
  return readAll(lines.end());
}

/** As SWE-bench's evaluator reads them, which is one for each instance. */
async function predictionsOf({ contract, blobs }: ExperimentRecord, runs: readonly Exported[]): Promise<object[]> {
  if (new Set(runs.map(({ task }) => task.id)).size < runs.length)
    throw new InputError(
      "A task has several runs, and the evaluator takes one patch for each. Choose with --trial, and for a comparison --side; the CSV lists them.",
    );
  const nameOf = (own: Contract) =>
    ["ralph", own.agent?.name, modelLabel(own.model), isSimulated(own) && "simulated"].filter(Boolean).join("-");
  const predictions = [];
  for (const { run, task } of runs) {
    const stored = run.attempts.at(-1)?.worked.changes;
    const patch = await patchOf(task.workspace, stored ? loadChanges(stored, blobs) : EMPTY, blobs);
    predictions.push({
      instance_id: task.settings.source?.id ?? task.id,
      model_name_or_path: nameOf(contractAt(contract, run.place)),
      model_patch: patch.toString(),
    });
  }
  return predictions;
}
