import { removeFolder } from "../../shell/folder.js";
import { Stop } from "../../shell/stop.js";
import { SpineError } from "../../spine/error.js";
import { Diverged, Journal, NotRecorded } from "../../spine/journal.js";
import type { Writer } from "../../spine/writer.js";
import type { Context } from "../lab/context.js";
import { type Method, openLab } from "../lab/lab.js";
import { openExperimentBudget } from "../models/experiment-budget.js";
import { Gateway } from "../models/gateway.js";
import type { Events, Status } from "../record/events.js";
import type { Ledger } from "../record/ledger.js";
import type { ExperimentRecord } from "../record/record.js";
import type { Pass } from "../runners/context.js";
import { localRunner } from "../runners/local/runner.js";
import { openSandbox } from "../runners/local/sandbox.js";
import { newScratch } from "../runners/local/scratch.js";
import { NO_RUNNER, type OpenRunner } from "../runners/runner.js";

export interface PassOptions {
  readonly method: Method;
  readonly agent?: Pass["agent"];
  readonly jobs: number;
  /** Sends the work to other machines, which then hold the keys and the CLIs. */
  readonly openRunner?: OpenRunner | undefined;
  /** Must abort with a Stop. */
  readonly interrupt: AbortSignal;
  readonly approve?: Context["approve"];
  readonly conductCell?: Context["conductCell"];
}

/** Runs the method over the record, doing and appending what is missing, and records how it ended. */
export async function livePass(
  record: ExperimentRecord,
  ledger: Ledger,
  writer: Writer,
  { method, agent, jobs, openRunner = here, interrupt, approve, conductCell }: PassOptions,
): Promise<void> {
  const { dir, contract } = record;
  const journal = new Journal<Events>(record.steps, (type, data) => writer.append(type, data));
  const pass = { contract, journal, blobs: writer.blobs, interrupt, agent };
  const runner = await openRunner({
    ...pass,
    record,
    ledger,
    writer,
    experimentBudget: openExperimentBudget(contract, ledger),
  });
  try {
    await method(contract, openLab({ ...pass, dir, runner, approve, conductCell }, jobs)).finally(runner.close);
    await journal.note("experiment.ended", { status: "complete" });
  } catch (error) {
    if (!(error instanceof Stop)) throw error;
    await journal.note("experiment.ended", { status: STATUS[error.kind], reason: error.message });
  }
}

const here: OpenRunner = async ({
  contract,
  journal,
  blobs,
  interrupt,
  agent,
  record: { dir },
  ledger,
  experimentBudget,
}) => {
  const scratch = newScratch();
  const gateway = new Gateway(contract, journal, blobs, interrupt, ledger, experimentBudget);
  const sandbox = openSandbox(contract, dir, scratch);
  return {
    ...localRunner({ contract, journal, blobs, interrupt, agent, gateway, sandbox, scratch }),
    close: async () => removeFolder(scratch),
  };
};

/** Runs the method with effects forbidden. It throws at the first decision that is not the one on record. */
export async function replayPass(record: ExperimentRecord, method: Method): Promise<void> {
  const { dir, contract, blobs } = record;
  const journal = new Journal<Events>(record.steps);
  const interrupt = new AbortController().signal;
  try {
    await method(contract, openLab({ dir, contract, journal, blobs, interrupt, runner: NO_RUNNER }, 1));
  } catch (error) {
    if (!(error instanceof NotRecorded)) throw error;
    if (record.ending.status === "complete")
      throw new SpineError("damaged", `the experiment is recorded as complete, but ${error.message}`);
  }
  const [unexplained] = journal.unvisited("decision.made");
  if (unexplained) throw new Diverged(unexplained, "the method no longer makes that decision");
  // `ralph run` ends its one run anew after each amendment.
  const [stray] =
    record.ending.status === "complete" && contract.method !== "run" ? journal.unvisited("run.ended") : [];
  if (stray) throw new Diverged(stray, "the method makes no such run");
}

const STATUS: Readonly<Record<Stop["kind"], Status>> = {
  budget: "budget",
  "provider-fault": "fault",
  "judge-fault": "fault",
  "fleet-fault": "fault",
  interrupted: "interrupted",
};
