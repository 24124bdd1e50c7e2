import type { LiveOptions } from "../experiment/experiment.js";
import { isExperiment } from "../experiment/folder.js";
import { withMethod } from "../experiment/method.js";
import type { PassSettings } from "../experiment/pass-settings.js";
import { defaultJobs, queueRunnerFor } from "../experiment/queue-option.js";
import { METHODS } from "../methods/registry.js";
import { describePlan } from "../report/plan.js";
import { Progress } from "../report/progress.js";
import { oneLine, typed } from "../report/text.js";
import { askApproval } from "./approval.js";
import { catchInterrupt } from "./signals.js";
import { CAN_SHOW_STATUS, printToStderr, showStatus } from "./terminal.js";

/** Runs `pass` with live progress, and with Ctrl-C as an orderly stop. */
export async function withProgress<T>(settings: PassSettings, pass: (options: LiveOptions) => Promise<T>): Promise<T> {
  const { queue, jobs = defaultJobs(queue), approve: isApproved = false } = settings;
  const { openRunner, workersKeys, shown, leave } = await queueRunnerFor(settings, (line) =>
    printToStderr([oneLine(line)]),
  );
  const interrupt = catchInterrupt();

  let ticker: NodeJS.Timeout | undefined;
  let isAsking = false;
  let announced: string | undefined;
  const approve = (diff: string) => {
    isAsking = true;
    return askApproval(diff, isApproved, interrupt).finally(() => (isAsking = false));
  };
  const watch: LiveOptions["watch"] = (record, ledger) => {
    const { method, own } = withMethod(METHODS, record);
    const { contract, blobs, events, dir } = own;
    announced ??= dir;
    const plan = method.plan(contract, blobs);
    printToStderr([
      `${contract.name}, recorded in ${typed(dir)}`,
      ...describePlan(contract, plan, blobs, events.length > 1),
      "",
    ]);
    const progress = new Progress(method, contract, plan.maxRuns, ledger, blobs, events);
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
  return pass({ methods: METHODS, jobs, openRunner, workersKeys, interrupt, watch, approve }).finally(() => {
    clearInterval(ticker);
    leave?.();
    if (announced && !isExperiment(announced))
      printToStderr([`Nothing was spent, so ${typed(announced)} is not kept.`]);
  });
}
