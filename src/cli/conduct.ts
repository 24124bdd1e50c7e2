import { setMaxListeners } from "node:events";
import { Stop } from "../../shell/stop.js";
import { dryRun, type Proposal, startExperiment, type Watched } from "../lab/experiment.js";
import { fleetOf, QUEUED_JOBS } from "../lab/fleet.js";
import type { Conduct } from "../lab/pass.js";
import { method } from "../methods/methods.js";
import { isSimulated } from "../record/contract.js";
import { forecastOf } from "../record/forecast.js";
import type { ExperimentRecord } from "../record/record.js";
import { NOTHING } from "../record/spend.js";
import { type Summary, summarise } from "../record/summary.js";
import { describePlan, plannedRuns } from "../report/plan.js";
import { Progress } from "../report/progress.js";
import { describeResult } from "../report/result.js";
import { oneLine, typed } from "../report/text.js";
import { approval } from "./approval.js";
import { type Arguments, flagsOf, Invocation, LOCAL_JOBS } from "./arguments.js";
import { EXIT } from "./main.js";
import { CAN_SHOW_STATUS, print, printJson, showStatus, tell } from "./terminal.js";

/** Starts an experiment and prints its result, or with --dry-run only its plan. */
export async function begin(
  proposal: Proposal,
  argv: Arguments,
  code?: Pick<Conduct, "method" | "agent">,
): Promise<void> {
  const invocation = flagsOf(Invocation, argv);
  const { out, json, queue } = invocation;
  if (!invocation.dryRun)
    return conclude(
      await watched(invocation, (conduct) => startExperiment(proposal, out, { ...conduct, ...code })),
      json,
    );
  await dryRun(
    proposal,
    (contract, blobs) => {
      const { method, limits, agent, model } = contract;
      if (json)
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
      else
        print([
          `${contract.name} would do this, and cost at most its budget:`,
          ...describePlan(contract, blobs),
          "Nothing was run or spent.",
        ]);
    },
    queue !== undefined,
  );
}

/** Runs `pass` with live progress, and with Ctrl-C as an orderly stop. A second one ends the process at once. */
export async function watched<T>(invocation: Partial<Invocation>, pass: (conduct: Watched) => Promise<T>): Promise<T> {
  const { queue, jobs = queue === undefined ? LOCAL_JOBS : QUEUED_JOBS, approve: isApproved = false } = invocation;
  const { fleet, leave } = await fleetOf(invocation, (line) => tell([oneLine(line)]));
  const interrupt = new AbortController();
  setMaxListeners(0, interrupt.signal);
  let interruptedAt = 0;
  const onSignal = (signal: string) => {
    // npm passes a Ctrl-C on to a program that has had it from the terminal already.
    if (interruptedAt && Date.now() - interruptedAt > 1000) process.exit(EXIT.interrupted);
    interruptedAt ||= Date.now();
    interrupt.abort(new Stop("interrupted", `it was stopped by ${signal}`));
    process.exitCode = EXIT.interrupted;
  };
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, onSignal);

  let ticker: NodeJS.Timeout | undefined;
  let isAsking = false;
  const approve = (diff: string) => {
    isAsking = true;
    return approval(isApproved, interrupt.signal)(diff).finally(() => (isAsking = false));
  };
  const watch: Watched["watch"] = (record, ledger) => {
    tell([
      `${record.contract.name}, recorded in ${typed(record.dir)}`,
      ...describePlan(record.contract, record.blobs, record.events.length > 1),
      "",
    ]);
    const [progress, began] = [new Progress(record.contract, ledger, record.events), Date.now()];
    const status = () => `${progress.status}; ${Math.round((Date.now() - began) / 1000)} s`;
    const tick = CAN_SHOW_STATUS ? showStatus : (line: string) => tell([line]);
    clearInterval(ticker);
    ticker = setInterval(() => isAsking || tick(status()), CAN_SHOW_STATUS ? 250 : 30_000);
    return (event) => {
      const line = progress.line(event);
      if (line) tell([line]);
    };
  };
  return pass({ method, jobs, fleet, interrupt: interrupt.signal, watch, approve }).finally(() => {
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
