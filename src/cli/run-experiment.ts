import type { Blobs } from "../../spine/blobs.js";
import type { Raises } from "../experiment/amend.js";
import { dryRun, type ExperimentDraft } from "../experiment/draft.js";
import { type LiveOptions, resumeExperiment, startExperiment } from "../experiment/experiment.js";
import { methodFor } from "../experiment/method.js";
import { PassSettings } from "../experiment/pass-settings.js";
import { checkQueueAddress } from "../experiment/queue-option.js";
import type { UserCode } from "../methods/custom/code.js";
import { METHODS } from "../methods/registry.js";
import { WRITE_IT_BACK } from "../methods/shared/champion-report.js";
import { type Contract, isSimulated } from "../record/contract.js";
import type { Opening } from "../record/design.js";
import type { ExperimentRecord } from "../record/record.js";
import { NOTHING } from "../record/spend.js";
import type { Finding } from "../report/method.js";
import { describePlan } from "../report/plan.js";
import { describeResult } from "../report/result.js";
import { resultOf } from "../report/summary.js";
import { type Arguments, flagsOf } from "../settings/arguments.js";
import { EXIT } from "./main.js";
import { print, printJson } from "./terminal.js";
import { unattended } from "./unattended.js";
import { withProgress } from "./with-progress.js";

/** Starts an experiment and prints its result, or with --dry-run only its plan. */
export async function startAndReport(draft: ExperimentDraft, argv: Arguments, code?: UserCode): Promise<void> {
  const settings = flagsOf(PassSettings, argv);
  const { out, json, queue } = settings;
  await checkQueueAddress(queue);
  if (settings.dryRun)
    return dryRun(draft, { methods: METHODS, isQueued: queue !== undefined }, json ? printPlanAsJson : printPlan);
  const start = (options: LiveOptions) => startExperiment(draft, out, options);
  await reportResult(
    await withProgress(settings, (options) => unattended(settings, { ...options, ...code }, start)),
    json,
  );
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
  const resume = (options: LiveOptions) => resumeExperiment(dir, raises, options, opening);
  await reportResult(
    await withProgress(settings, (options) => unattended(settings, { ...options, ...more }, resume)),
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
  const { method, limits, agent, model, sideB } = contract;
  const { maxRuns, forecast } = methodFor(METHODS, contract).plan(contract, blobs);
  printJson({
    dryRun: true,
    method,
    simulated: isSimulated(contract),
    tasks: contract.tasks.length,
    maxRuns,
    agent,
    model,
    sideB,
    limits,
    spend: NOTHING,
    forecast: forecast?.().json,
  });
}

export async function reportResult(
  record: ExperimentRecord,
  json: boolean | undefined,
  footer: readonly string[] = [],
): Promise<void> {
  const { summary, succeeded, finding } = resultOf(record, METHODS);
  if (json) printJson(summary);
  else print([...describeResult(summary, await withoutDoneSteps(finding(), record), record), ...footer]);
  if (summary.status === "complete") process.exitCode = succeeded ? EXIT.done : EXIT.no;
  else if (process.exitCode !== EXIT.interrupted) process.exitCode = EXIT.resumable;
}

/** A report knows only the spine. A command can also see whether the champion has been applied. */
async function withoutDoneSteps(finding: Finding, record: ExperimentRecord): Promise<Finding> {
  const others = finding.next?.filter((step) => !step.startsWith(WRITE_IT_BACK)) ?? [];
  if (others.length === (finding.next?.length ?? 0)) return finding;
  const { isChampionInPlace } = await import("../project/champion-in-place.js");
  return (await isChampionInPlace(record)) ? { ...finding, next: others } : finding;
}
