import { removeFolder } from "../../shell/folder.js";
import { Stop } from "../../shell/stop.js";
import { SpineError } from "../../spine/error.js";
import { Diverged, NotRecorded } from "../../spine/journal.js";
import type { Writer } from "../../spine/writer.js";
import type { Context } from "../lab/context.js";
import type { Algorithm } from "../lab/lab.js";
import { openLab } from "../lab/open-lab.js";
import { Waiting } from "../lab/outside.js";
import { openExperimentBudget } from "../models/experiment-budget.js";
import { Gateway } from "../models/gateway.js";
import { CORE_DECISIONS, type DecisionType, NamedValue } from "../record/decisions.js";
import type { Status } from "../record/events.js";
import type { Ledger } from "../record/ledger.js";
import type { ExperimentRecord } from "../record/record.js";
import type { Pass } from "../runners/context.js";
import { localRunner } from "../runners/local/runner.js";
import { openSandbox } from "../runners/local/sandbox.js";
import { newScratch } from "../runners/local/scratch.js";
import { NO_RUNNER, type OpenRunner } from "../runners/runner.js";
import { type KernelMethod, withMethod } from "./method.js";
import { MidExperimentError } from "./mid-experiment-error.js";

/** The code that a pass runs. A spine never causes code to be loaded, so a user's own is handed in. */
export interface Code {
  /** The registry. */
  readonly methods: readonly KernelMethod[];
  /** Replaces the algorithm of the contract's method. */
  readonly run?: Algorithm | undefined;
  readonly agent?: Pass["agent"];
}

export interface PassOptions extends Code {
  readonly jobs: number;
  /** Sends the work to other machines, which then hold the keys and the CLIs. */
  readonly openRunner?: OpenRunner | undefined;
  /** Must abort with a Stop. */
  readonly interrupt: AbortSignal;
  readonly approve?: Context["approve"];
  readonly runChild?: Context["runChild"];
}

/** Runs the method over the record, doing and appending what is missing, and records how it ended. */
export async function livePass(
  record: ExperimentRecord,
  ledger: Ledger,
  writer: Writer,
  options: PassOptions,
): Promise<void> {
  const { agent, jobs, openRunner = onThisMachine, interrupt, approve, runChild } = options;
  const { method, own } = withMethod(options.methods, record);
  const { dir, contract, events } = own;
  const journal = record.journal((type, data) => writer.append(type, data));
  const pass = { contract, journal, blobs: writer.blobs, interrupt, agent };
  try {
    const runner = await openRunner({
      ...pass,
      record,
      ledger,
      writer,
      experimentBudget: openExperimentBudget(contract, ledger),
    });
    const lab = openLab(
      {
        ...pass,
        dir,
        events,
        runner,
        head: () => record.head,
        approve,
        runChild,
        decisions: decisionsFor(method, options),
      },
      jobs,
    );
    await (options.run ?? method.run)(contract, lab).finally(runner.close);
    await journal.note("experiment.ended", { status: "complete" });
  } catch (error) {
    if (error instanceof Error && "syscall" in error) throw new MidExperimentError(error as NodeJS.ErrnoException);
    if (!(error instanceof Stop)) throw error;
    const { kind, message: reason, resetsAt } = error;
    await journal.note(
      "experiment.ended",
      error instanceof Waiting
        ? { status: "waiting", reason, waitingOn: error.folder }
        : { status: STATUS[kind], reason, resetsAt },
    );
  }
}

const onThisMachine: OpenRunner = async ({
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
  const { keepWorkspaces, ...runner } = localRunner(
    {
      contract,
      journal,
      blobs,
      interrupt,
      agent,
      gateway,
      sandbox,
      scratch,
    },
    contract.tasks.length === 1 ? repositoryIn(contract) : undefined,
  );
  return {
    ...runner,
    async close() {
      keepWorkspaces();
      removeFolder(scratch);
    },
  };
};

/** Runs the method with effects forbidden. It throws at the first decision that is not the one on record. */
export async function replayPass(record: ExperimentRecord, code: Code, onRun?: Context["onRun"]): Promise<void> {
  const { method, own } = withMethod(code.methods, record);
  const { dir, contract, blobs, events, ending } = own;
  const journal = record.journal();
  const interrupt = new AbortController().signal;
  const isComplete = ending.status === "complete";
  try {
    const lab = openLab(
      {
        dir,
        contract,
        journal,
        blobs,
        events,
        interrupt,
        onRun,
        decisions: decisionsFor(method, code),
        runner: NO_RUNNER,
      },
      1,
    );
    await (code.run ?? method.run)(contract, lab);
  } catch (error) {
    if (!(error instanceof NotRecorded)) throw error;
    if (isComplete) throw new SpineError("damaged", `the experiment is recorded as complete, but ${error.message}`);
  }
  const [unexplained] = journal.unvisited("decision.made");
  if (unexplained) throw new Diverged(unexplained, "the method no longer makes that decision");
  // A single run has one `run.ended` for each amendment, and a replay visits only the last.
  const [stray] = isComplete && !contract.policy.isSingleRun ? journal.unvisited("run.ended") : [];
  if (stray) throw new Diverged(stray, "the method makes no such run");
}

const STATUS: Readonly<Record<Stop["kind"], Status>> = {
  budget: "budget",
  "provider-fault": "fault",
  "judge-fault": "fault",
  "fleet-fault": "fault",
  interrupted: "interrupted",
};

/** Code that was handed in records named values alone, so that it cannot write a certification of its own. */
const decisionsFor = ({ decisions = [] }: KernelMethod, { run }: Code): readonly DecisionType[] =>
  run ? [NamedValue] : [...decisions, ...CORE_DECISIONS];

const repositoryIn = (contract: object): string | undefined =>
  "repository" in contract && typeof contract.repository === "string" ? contract.repository : undefined;
