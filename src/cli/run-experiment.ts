import type { Blobs } from "../../spine/blobs.js";
import type { Raises } from "../experiment/amend.js";
import { dryRun, type ExperimentDraft } from "../experiment/draft.js";
import { type LiveOptions, resumeExperiment, startExperiment } from "../experiment/experiment.js";
import { methodFor, withMethod } from "../experiment/method.js";
import { PassSettings } from "../experiment/pass-settings.js";
import { LOCAL_JOBS, QUEUED_JOBS, queueRunnerFor } from "../experiment/queue-option.js";
import type { UserCode } from "../methods/custom/code.js";
import { METHODS } from "../methods/registry.js";
import { type Contract, isSimulated } from "../record/contract.js";
import type { Opening } from "../record/design.js";
import type { ExperimentRecord } from "../record/record.js";
import { NOTHING } from "../record/spend.js";
import { describePlan } from "../report/plan.js";
import { Progress } from "../report/progress.js";
import { describeResult } from "../report/result.js";
import { resultOf } from "../report/summary.js";
import { oneLine, typed } from "../report/text.js";
import { type Arguments, flagsOf } from "../settings/arguments.js";
import { askApproval } from "./approval.js";
import { EXIT } from "./main.js";
import { catchInterrupt } from "./signals.js";
import { CAN_SHOW_STATUS, print, printJson, printToStderr, showStatus } from "./terminal.js";

/** Starts an experiment and prints its result, or with --dry-run only its plan. */
export async function startAndReport(draft: ExperimentDraft, argv: Arguments, code?: UserCode): Promise<void> {
  const settings = flagsOf(PassSettings, argv);
  const { out, json, queue } = settings;
  if (settings.dryRun)
    return dryRun(draft, { methods: METHODS, isQueued: queue !== undefined }, json ? printPlanAsJson : printPlan);
  reportResult(await withProgress(settings, (options) => startExperiment(draft, out, { ...options, ...code })), json);
}

/** Resumes a stored experiment, and prints its result. */
export async function resumeAndReport(
  dir: string,
  raises: Raises,
  argv: Arguments,
  more: Partial<LiveOptions> = {},
  opening?: Opening,
): Promise<void> {
  const settings = flagsOf(PassSettings, argv);
  reportResult(
    await withProgress(settings, (options) => resumeExperiment(dir, raises, { ...options, ...more }, opening)),
    settings.json,
  );
}

function printPlan(contract: Contract, blobs: Blobs): void {
  print([
    `${contract.name} would do this, and cost at most its budget:`,
    ...describePlan(contract, methodFor(METHODS, contract).plan(contract, blobs), blobs),
    "Nothing was run or spent.",
  ]);
}

function printPlanAsJson(contract: Contract, blobs: Blobs): void {
  const { method, limits, agent, model } = contract;
  const { maxRuns, forecast } = methodFor(METHODS, contract).plan(contract, blobs);
  printJson({
    dryRun: true,
    method,
    simulated: isSimulated(contract),
    tasks: contract.tasks.length,
    maxRuns,
    agent,
    model,
    limits,
    spend: NOTHING,
    forecast: forecast?.().json,
  });
}

/** Runs `pass` with live progress, and with Ctrl-C as an orderly stop. */
export async function withProgress<T>(settings: PassSettings, pass: (options: LiveOptions) => Promise<T>): Promise<T> {
  const { queue, jobs = queue === undefined ? LOCAL_JOBS : QUEUED_JOBS, approve: isApproved = false } = settings;
  const { openRunner, shown, leave } = await queueRunnerFor(settings, (line) => printToStderr([oneLine(line)]));
  const interrupt = catchInterrupt();

  let ticker: NodeJS.Timeout | undefined;
  let isAsking = false;
  const approve = (diff: string) => {
    isAsking = true;
    return askApproval(diff, isApproved, interrupt).finally(() => (isAsking = false));
  };
  const watch: LiveOptions["watch"] = (record, ledger) => {
    const { method, own } = withMethod(METHODS, record);
    const { contract, blobs, events, dir } = own;
    const plan = method.plan(contract, blobs);
    printToStderr([
      `${contract.name}, recorded in ${typed(dir)}`,
      ...describePlan(contract, plan, blobs, events.length > 1),
      "",
    ]);
    const progress = new Progress(method, contract, plan.maxRuns, ledger, events);
    const began = Date.now();
    const status = () => `${progress.status}; ${Math.round((Date.now() - began) / 1000)} s`;
    const tick = CAN_SHOW_STATUS ? showStatus : (line: string) => printToStderr([line]);
    clearInterval(ticker);
    ticker = setInterval(() => isAsking || tick(status()), CAN_SHOW_STATUS ? 250 : 30_000);
    return (event) => {
      const line = progress.line(event);
      if (line) printToStderr([line]);
      if (shown && event.type === "experiment.ended" && event.data.status !== "complete")
        printToStderr([`To resume on the workers, add --queue ${shown}.`]);
    };
  };
  return pass({ methods: METHODS, jobs, openRunner, interrupt, watch, approve }).finally(() => {
    clearInterval(ticker);
    leave?.();
  });
}

export function reportResult(
  record: ExperimentRecord,
  json: boolean | undefined,
  footer: readonly string[] = [],
): void {
  const { summary, succeeded, finding } = resultOf(record, METHODS);
  if (json) printJson(summary);
  else print([...describeResult(summary, finding(), record), ...footer]);
  if (summary.status === "complete") process.exitCode = succeeded ? EXIT.done : EXIT.no;
  else if (process.exitCode !== EXIT.interrupted) process.exitCode = EXIT.resumable;
}
