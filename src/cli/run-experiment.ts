import type { Blobs } from "../../spine/blobs.js";
import { dryRun, type ExperimentDraft, type LiveOptions, startExperiment } from "../experiment/experiment.js";
import type { PassOptions } from "../experiment/pass.js";
import { LOCAL_JOBS, QUEUED_JOBS, queueRunnerFor } from "../experiment/queue-option.js";
import { method } from "../methods/methods.js";
import { forecastOf } from "../methods/shared/forecast.js";
import { type Contract, isSimulated } from "../record/contract.js";
import type { ExperimentRecord } from "../record/record.js";
import { NOTHING } from "../record/spend.js";
import { type Summary, summarise } from "../record/summary.js";
import { describePlan, plannedRuns } from "../report/plan.js";
import { Progress } from "../report/progress.js";
import { describeResult } from "../report/result.js";
import { oneLine, typed } from "../report/text.js";
import { askApproval } from "./approval.js";
import { type Arguments, flagsOf, Invocation } from "./arguments.js";
import { EXIT } from "./main.js";
import { catchInterrupt } from "./signals.js";
import { CAN_SHOW_STATUS, print, printJson, showStatus, tell } from "./terminal.js";

/** Starts an experiment and prints its result, or with --dry-run only its plan. */
export async function begin(
  proposal: ExperimentDraft,
  argv: Arguments,
  code?: Pick<PassOptions, "method" | "agent">,
): Promise<void> {
  const invocation = flagsOf(Invocation, argv);
  const { out, json, queue } = invocation;
  if (!invocation.dryRun)
    return conclude(
      await watched(invocation, (conduct) => startExperiment(proposal, out, { ...conduct, ...code })),
      json,
    );
  await dryRun(proposal, json ? printPlanAsJson : printPlan, queue !== undefined);
}

function printPlan(contract: Contract, blobs: Blobs): void {
  print([
    `${contract.name} would do this, and cost at most its budget:`,
    ...describePlan(contract, blobs),
    "Nothing was run or spent.",
  ]);
}

function printPlanAsJson(contract: Contract): void {
  const { method, limits, agent, model } = contract;
  printJson({
    dryRun: true,
    method,
    simulated: isSimulated(contract),
    tasks: contract.tasks.length,
    maxRuns: method === "custom" ? null : plannedRuns(contract),
    agent,
    model,
    limits,
    spend: NOTHING,
    ...((contract.method === "compare" || contract.method === "evolve") && { forecast: forecastOf(contract) }),
  });
}

/** Runs `pass` with live progress, and with Ctrl-C as an orderly stop. */
export async function watched<T>(
  invocation: Partial<Invocation>,
  pass: (conduct: LiveOptions) => Promise<T>,
): Promise<T> {
  const { queue, jobs = queue === undefined ? LOCAL_JOBS : QUEUED_JOBS, approve: isApproved = false } = invocation;
  const { openRunner, shown, leave } = await queueRunnerFor(invocation, (line) => tell([oneLine(line)]));
  const interrupt = catchInterrupt();

  let ticker: NodeJS.Timeout | undefined;
  let isAsking = false;
  const approve = (diff: string) => {
    isAsking = true;
    return askApproval(diff, isApproved, interrupt).finally(() => (isAsking = false));
  };
  const watch: LiveOptions["watch"] = (record, ledger) => {
    tell([
      `${record.contract.name}, recorded in ${typed(record.dir)}`,
      ...describePlan(record.contract, record.blobs, record.events.length > 1),
      "",
    ]);
    const progress = new Progress(record.contract, ledger, record.events);
    const began = Date.now();
    const status = () => `${progress.status}; ${Math.round((Date.now() - began) / 1000)} s`;
    const tick = CAN_SHOW_STATUS ? showStatus : (line: string) => tell([line]);
    clearInterval(ticker);
    ticker = setInterval(() => isAsking || tick(status()), CAN_SHOW_STATUS ? 250 : 30_000);
    return (event) => {
      const line = progress.line(event);
      if (line) tell([line]);
      if (shown && event.type === "experiment.ended" && event.data.status !== "complete")
        tell([`To resume on the workers, add --queue ${shown}.`]);
    };
  };
  return pass({ method, jobs, openRunner, interrupt, watch, approve }).finally(() => {
    clearInterval(ticker);
    leave?.();
  });
}

export function conclude(record: ExperimentRecord, json: boolean, footer: readonly string[] = []): void {
  const summary = summarise(record);
  if (json) printJson(summary);
  else print([...describeResult(summary, record), ...footer]);
  const wasInterrupted = process.exitCode === EXIT.interrupted && summary.status !== "complete";
  process.exitCode = wasInterrupted ? EXIT.interrupted : exitStatusOf(summary);
}

function exitStatusOf(summary: Summary): number {
  if (summary.status !== "complete") return EXIT.resumable;
  const isNo =
    (summary.method === "run" && summary.outcome !== "green") ||
    (summary.method === "ask" && summary.answer === null) ||
    (summary.method === "mine" && summary.total === 0) ||
    (summary.method === "check" && summary.sound < summary.total);
  return isNo ? EXIT.no : EXIT.done;
}
