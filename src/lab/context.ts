import type { Rooms } from "../../shell/room.js";
import type { Sandbox } from "../../shell/sandbox.js";
import type { Blobs, DocRef } from "../../spine/blobs.js";
import type { Journal } from "../../spine/journal.js";
import type { Gateway } from "../models/gateway.js";
import type { Contract } from "../record/contract.js";
import type { Events } from "../record/events.js";
import type { ExperimentRecord } from "../record/record.js";

/** What one pass over an experiment works with. */
export interface Context {
  readonly dir: string;
  readonly contract: Contract;
  readonly journal: Journal<Events>;
  readonly blobs: Blobs;
  readonly gateway: Gateway;
  readonly sandbox: Sandbox;
  readonly rooms: Readonly<Record<"agent" | "judge", Rooms>>;
  /** A folder that is removed when the pass ends. */
  readonly scratch: string;
  /** Aborts with a Stop on Ctrl-C. */
  readonly interrupt: AbortSignal;
  /** Takes one cell of a matrix to its end, or throws the Stop that ended it early. */
  readonly conductCell?: ((name: string) => Promise<ExperimentRecord>) | undefined;
  /** Asks the user. Undefined when no one can be asked now. */
  readonly approve?: ((diff: string) => Promise<boolean | undefined>) | undefined;
}

/** Enough of a content hash to tell things apart inside one experiment's keys. */
export const short = ({ doc }: DocRef): string => doc.slice(0, 12);
