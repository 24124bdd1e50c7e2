import { mkdtempSync, readdirSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { removeFolder } from "../../shell/folder.js";
import { Rooms } from "../../shell/room.js";
import { Stop } from "../../shell/stop.js";
import type { Blobs } from "../../spine/blobs.js";
import { SpineError } from "../../spine/error.js";
import { Diverged, Journal, NotRecorded } from "../../spine/journal.js";
import type { Writer } from "../../spine/writer.js";
import { Gateway } from "../models/gateway.js";
import type { Events, Status } from "../record/events.js";
import type { Ledger } from "../record/ledger.js";
import type { ExperimentRecord } from "../record/record.js";
import { fingerprint } from "../stats/draws.js";
import type { Context } from "./context.js";
import { type Method, openLab } from "./lab.js";
import { openSandbox } from "./sandboxing.js";

export interface Conduct {
  readonly method: Method;
  readonly jobs: number;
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
  { method, jobs, interrupt, approve, conductCell }: Conduct,
): Promise<void> {
  const { dir, contract } = record;
  const { blobs } = writer;

  const scratch = newScratch(dir);
  const journal = new Journal<Events>(record.steps, (type, data) => writer.append(type, data));
  const sandbox = openSandbox(contract, dir, scratch);
  const rooms = roomsIn(scratch, blobs);
  const gateway = new Gateway(contract, journal, blobs, interrupt, ledger);
  try {
    await method(
      contract,
      openLab(
        { dir, contract, journal, blobs, gateway, sandbox, rooms, scratch, interrupt, approve, conductCell },
        jobs,
      ),
    );
    await journal.note("experiment.ended", { status: "complete" });
  } catch (error) {
    if (!(error instanceof Stop)) throw error;
    await journal.note("experiment.ended", { status: STATUS[error.kind], reason: error.message });
  } finally {
    removeFolder(scratch);
  }
}

/** Runs the method with effects forbidden. It throws at the first decision that is not the one on record. */
export async function replayPass(record: ExperimentRecord, ledger: Ledger, method: Method): Promise<void> {
  const { dir, contract, blobs } = record;
  const journal = new Journal<Events>(record.steps);
  const interrupt = new AbortController().signal;
  const gateway = new Gateway(contract, journal, blobs, interrupt, ledger);
  const sandbox = { run: () => Promise.reject(new Error("A replay runs nothing.")) };
  try {
    await method(
      contract,
      openLab(
        { dir, contract, journal, blobs, gateway, sandbox, rooms: roomsIn("", blobs), scratch: "", interrupt },
        1,
      ),
    );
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

export const roomsIn = (scratch: string, blobs: Blobs): Context["rooms"] => ({
  agent: new Rooms(scratch, blobs),
  judge: new Rooms(scratch, blobs),
});

const STATUS: Readonly<Record<Stop["kind"], Status>> = {
  budget: "budget",
  "provider-fault": "fault",
  "judge-fault": "fault",
  interrupted: "interrupted",
};

/** The lock is held, so a scratch folder of this experiment is one that a killed pass left behind. */
function newScratch(dir: string): string {
  const prefix = `ralph-${fingerprint(realpathSync(dir)).slice(0, 10)}-`;
  for (const name of readdirSync(tmpdir())) if (name.startsWith(prefix)) removeFolder(join(tmpdir(), name));
  return realpathSync(mkdtempSync(join(tmpdir(), prefix)));
}
