import Papa from "papaparse";
import { scoreOf } from "../../shell/verdict.js";
import { isSimulated, modelLabel } from "../record/contract.js";
import { isPassOrFailure } from "../record/outcome.js";
import { pairedRunAt } from "../record/pairs.js";
import type { ExperimentRecord } from "../record/record.js";
import { lastVerdictOf, type RunState, runsOf, spendOf } from "../record/runs.js";
import { contractAt } from "../record/sides.js";
import { naturally } from "../stats/natural-order.js";
import { loadTask, type Task } from "../tasks/task.js";

export interface Exported {
  readonly run: RunState;
  readonly task: Task;
  /** Of a pair: a is harness A, the starting harness or a control, and b is B or the champion. */
  readonly side: string | null;
  /** Counts the runs of its task and side, from 0, in the order of their places. */
  readonly trial: number;
}

/** Every run, in an order that does not depend on which ended first. */
export function exportedRuns({ events, contract, blobs }: ExperimentRecord): Exported[] {
  const tasks = new Map(contract.tasks.map(({ id, task }) => [id, loadTask(task, blobs)]));
  const trials = new Map<string, number>();
  return [...runsOf(events).values()]
    .sort((a, b) => naturally(a.place, b.place))
    .flatMap((run) => {
      const side = pairedRunAt(run.place)?.side ?? null;
      const task = run.content ? loadTask(run.content, blobs) : tasks.get(run.task);
      const trial = trials.get(`${run.task}/${side}`) ?? 0;
      trials.set(`${run.task}/${side}`, trial + 1);
      return task ? { run, task, side, trial } : [];
    });
}

/** A run without evidence, or without a judge, has no result, which is not the same as a 0. */
export function rowOf({ head, contract }: ExperimentRecord, { run, task, side, trial }: Exported) {
  const { outcome, attempts, ended } = run;
  const verdict = lastVerdictOf(run);
  const spend = spendOf(run);
  return {
    task: task.id,
    id: task.settings.source?.id ?? task.id,
    side,
    trial,
    outcome,
    green: isPassOrFailure(outcome) ? Number(outcome === "green") : null,
    score: isPassOrFailure(outcome) ? scoreOf(verdict) : null,
    subscores: verdict?.subscores ?? {},
    reason: run.reason ?? verdict?.reason ?? null,
    attempts: attempts.length,
    usd: spend.usd,
    inputTokens: spend.inputTokens,
    outputTokens: spend.outputTokens,
    seconds: ended?.seconds ?? null,
    tags: task.settings.tags ?? [],
    place: run.place,
    harness: attempts[0]?.worked.harness.doc ?? null,
    model: modelLabel(contractAt(contract, run.place).model),
    simulated: isSimulated(contract),
    caveat: contract.caveats?.join(" ") ?? null,
    head,
  };
}

export function csvOf(rows: readonly ReturnType<typeof rowOf>[]): string {
  const names = [...new Set(rows.flatMap(({ subscores }) => Object.keys(subscores)))];
  const flat = rows.map(({ subscores, ...row }) => ({
    ...row,
    tags: row.tags.join(", "),
    ...Object.fromEntries(names.map((name) => [`score.${name}`, subscores[name]])),
  }));
  return asCsv(flat);
}

/** A cell that a spreadsheet would run as a formula gets an apostrophe before it. */
export function asCsv(flat: object[]): string {
  // Where the list separator is a semicolon, a spreadsheet starts a new cell after one, unless it is in quotes.
  const quotes = (cell: unknown) => typeof cell === "string" && /[;\t]/.test(cell);
  return `${Papa.unparse(flat, { escapeFormulae: /^(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r])/, quotes, newline: "\n" })}\n`;
}
