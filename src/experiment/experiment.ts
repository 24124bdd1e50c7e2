import { mkdtempSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { removeFolder } from "../../shell/folder.js";
import { SANDBOXES } from "../../shell/sandboxes.js";
import { Stop } from "../../shell/stop.js";
import { Blobs } from "../../spine/blobs.js";
import { SpineError } from "../../spine/error.js";
import { examine } from "../../spine/verify.js";
import { withheldIn } from "../../spine/withheld.js";
import { Writer } from "../../spine/writer.js";
import { InputError } from "../input/error.js";
import type { Method } from "../lab/lab.js";
import { isRegistered } from "../record/arms.js";
import { Contract, partsOf } from "../record/contract.js";
import type { Opening } from "../record/design.js";
import { dataOf, decisionsOf, type Event, FORMAT } from "../record/events.js";
import { Ledger } from "../record/ledger.js";
import { RUN_PLACE } from "../record/places.js";
import { ExperimentRecord, spineFile } from "../record/record.js";
import { runsOf } from "../record/runs.js";
import { requireKeysAndClis } from "../runners/requirements.js";
import { amended, type Raises } from "./amend.js";
import { cellFolder, endedCells } from "./children.js";
import { makeFolder } from "./folder.js";
import type { DraftContext } from "./freeze.js";
import { livePass, type PassOptions, replayPass } from "./pass.js";
import { refuseKeys } from "./refuse-keys.js";

/** How a command draws up its contract. */
export interface ExperimentDraft {
  readonly name: string;
  draw(context: DraftContext): Promise<Contract>;
}

export interface LiveOptions extends PassOptions {
  /** Called once before anything is spent. What it returns sees each new event when it is durable. */
  watch?(record: ExperimentRecord, ledger: Ledger): (event: Event) => void;
  /** Called before a stored experiment, or one of its cells, goes on. */
  beforeResume?(contract: Contract): Promise<void>;
}

export async function startExperiment(
  proposal: ExperimentDraft,
  out: string | undefined,
  conduct: LiveOptions,
): Promise<ExperimentRecord> {
  const { dir, discard } = makeFolder(out, proposal.name);
  const { record, ledger, writer, go } = await open(dir, conduct);
  try {
    const contract = await drawUp(proposal, {
      dir,
      blobs: writer.blobs,
      interrupt: conduct.interrupt,
      isQueued: conduct.openRunner !== undefined,
    });
    await writer.append("experiment.started", { format: FORMAT, contract });
    await go();
    await writer.close();
    return record;
  } catch (error) {
    await writer.close();
    if (
      record.events.length === 0 ||
      (error instanceof InputError && ledger.lastCall === 0 && partsOf(record.contract).length === 0)
    )
      discard();
    throw error;
  }
}

/** Validates everything, and gives the contract to `describe`. Nothing is kept. */
export async function dryRun<T>(
  proposal: ExperimentDraft,
  describe: (contract: Contract, blobs: Blobs, dir: string) => T,
  isQueued = false,
): Promise<T> {
  const dir = mkdtempSync(join(tmpdir(), "ralph-dry-"));
  try {
    const blobs = new Blobs(dir, "write");
    return describe(await drawUp(proposal, { dir, blobs, isQueued }), blobs, dir);
  } finally {
    removeFolder(dir);
  }
}

export const replayExperiment = async (dir: string, method: Method): Promise<ExperimentRecord> =>
  replay(readVerified(dir), method);

async function replay(record: ExperimentRecord, method: Method): Promise<ExperimentRecord> {
  await replayPass(record, method);
  for (const { name, isHeldBy } of endedCells(record)) {
    const cell = await replayExperiment(cellFolder(record, name), method);
    const whole = record.contract.method === "probe" ? "the probe's readout" : "the matrix's table";
    if (!isHeldBy(cell))
      throw new SpineError("damaged", `${cell.dir}: it does not hold the results on which ${whole} rests`);
  }
  return record;
}

/** Runs the method again. Finished steps cost nothing, and an experiment with nothing left to do is only replayed. */
export const resumeExperiment = async (
  dir: string,
  raises: Raises,
  conduct: LiveOptions,
  opening?: Opening,
): Promise<ExperimentRecord> => resume(readStored(dir), raises, conduct, opening);

async function resume(
  { record: stored, isTorn }: Stored,
  raises: Raises,
  conduct: LiveOptions,
  opening?: Opening,
): Promise<ExperimentRecord> {
  const { dir, contract, ending, events } = stored;
  const isFrozen = decisionsOf(events, "frozen").length > 0;
  if (isFrozen && amended(contract, { rounds: raises.rounds }))
    throw new InputError(
      "--rounds: the search is over, as certification has begun. Start a new experiment from its champion.",
    );
  const isRaised = amended(contract, raises) !== undefined;
  if (ending.status === "complete" && !opening) {
    if (!isRaised) {
      if (isTorn) await (await Writer.open(dir, () => {})).close(); // Sets the torn line aside.
      return replay(isTorn ? readVerified(dir) : stored, conduct.method);
    }
    const canGoOn =
      contract.method === "run"
        ? ["red", "over-budget"].includes(runsOf(events).get(RUN_PLACE)?.outcome ?? "")
        : contract.method === "evolve" && !isFrozen && !contract.closing;
    if (!canGoOn)
      throw new InputError(
        "This experiment has ended for good, so a higher limit would change nothing. Start a new one.",
      );
  }
  if (!conduct.openRunner) {
    await conduct.beforeResume?.(contract);
    requireKeysAndClis(contract);
    const problem = await SANDBOXES[contract.sandbox.kind].problem();
    if (problem) throw new InputError(`This experiment began in a sandbox and must go on in one, but ${problem}.`);
  }

  const { record, writer, go } = await open(dir, conduct);
  try {
    const to = amended(record.contract, raises);
    await writer.append("experiment.resumed", {});
    if (to) await writer.append("experiment.amended", { from: record.contract.limits, to });
    // Asked again under the lock, as another process may have opened it since.
    if (opening && !dataOf(record.events, "stage.opened").some(({ stage }) => stage === opening.stage))
      await writer.append("stage.opened", opening);
    await go();
    return record;
  } finally {
    await writer.close();
  }
}

async function open(dir: string, conduct: LiveOptions) {
  const record = new ExperimentRecord(dir);
  const ledger = new Ledger();
  let watcher: ((event: Event) => void) | undefined;
  const writer = await Writer.open(dir, (stored) => {
    const event = record.add(stored);
    if (!event) return;
    ledger.add(event);
    watcher?.(event);
  });
  const go = () => {
    watcher = conduct.watch?.(record, ledger);
    return livePass(record, ledger, writer, {
      ...conduct,
      conductCell: (name) => conductCell(record, name, writer, conduct),
    });
  };
  return { record, ledger, writer, go };
}

/** Freezes an experiment's contract in its folder, and runs nothing. A resume starts it. */
export async function prepareExperiment(
  proposal: ExperimentDraft,
  context: Omit<DraftContext, "blobs">,
): Promise<Contract> {
  const writer = await Writer.open(makeFolder(context.dir, proposal.name).dir, () => {});
  try {
    const contract = await drawUp(proposal, { ...context, blobs: writer.blobs });
    await writer.append("experiment.started", { format: FORMAT, contract });
    return contract;
  } finally {
    await writer.close();
  }
}

/** A matrix's caps are each cell's, so raising them raises those of the cells that are not finished. */
async function conductCell(matrix: ExperimentRecord, name: string, writer: Writer, conduct: LiveOptions) {
  const stored = readStored(cellFolder(matrix, name));
  const { dir, ending, contract } = stored.record;
  if (!isRegistered(matrix, name, stored.record))
    throw new SpineError("damaged", `${dir}: it is not the arm that the probe registered`);
  const raised = (limit: "maxUsd" | "maxTokens" | "retryS") => {
    const now = matrix.contract.limits[limit] ?? 0;
    return ending.status !== "complete" && now > (contract.limits[limit] ?? Infinity) ? now : undefined;
  };
  const raises = { maxUsd: raised("maxUsd"), maxTokens: raised("maxTokens"), retryFor: raised("retryS") };
  const cell = await resume(stored, raises, conduct);
  const { status, reason } = cell.ending;
  if (status === "complete") return cell;
  await writer.append("cell.stopped", { name, spend: Ledger.of(cell.events).total() });
  throw new Stop(status === "fault" ? "provider-fault" : status, `in the cell ${name}, ${reason}`);
}

async function drawUp(proposal: ExperimentDraft, context: DraftContext): Promise<Contract> {
  const contract = Contract.parse(await proposal.draw(context));
  if (!context.isQueued) requireKeysAndClis(contract);
  refuseKeys(contract, context.blobs);
  return contract;
}

/** Nothing is built on a spine with a missing or altered blob. */
export const readVerified = (dir: string): ExperimentRecord => readStored(dir).record;

interface Stored {
  readonly record: ExperimentRecord;
  /** A torn last line is no damage: a kill leaves one. */
  readonly isTorn: boolean;
}

function readStored(dir: string): Stored {
  if (withheldIn(dir))
    throw new InputError(`${dir} is a redacted copy. It can be verified and reported; this needs the original.`);
  const file = spineFile(dir);
  const record = new ExperimentRecord(dir);
  const found = examine(dir, undefined, (event) => record.add(event));
  // An empty spine is no damage either: a kill before the first event leaves one.
  if (!found.ok && !found.isTorn && statSync(file).size > 0)
    throw new SpineError("damaged", `${file}, line ${found.line}: ${found.reason}`);
  return { record, isTorn: found.isTorn };
}
