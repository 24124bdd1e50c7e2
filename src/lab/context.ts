import type { Rooms } from "../../shell/room.js";
import type { Sandbox } from "../../shell/sandbox.js";
import type { Blobs, DocRef } from "../../spine/blobs.js";
import type { Journal } from "../../spine/journal.js";
import type { Agent } from "../agents/agent.js";
import type { Gateway } from "../models/gateway.js";
import type { Contract } from "../record/contract.js";
import type { Events } from "../record/events.js";
import type { ExperimentRecord } from "../record/record.js";
import type { Runner } from "./runner.js";

export interface Pass {
  readonly contract: Contract;
  readonly journal: Journal<Events>;
  readonly blobs: Blobs;
  /** Aborts with a Stop on Ctrl-C. */
  readonly interrupt: AbortSignal;
  /** The agent that a user's own method brings. */
  readonly agent?: Agent | undefined;
}

/** What a method's Lab works with, in one pass over an experiment. */
export interface Context extends Pass {
  readonly dir: string;
  readonly runner: Runner;
  /** Takes one cell of a matrix to its end, or throws the Stop that ended it early. */
  readonly conductCell?: ((name: string) => Promise<ExperimentRecord>) | undefined;
  /** Asks the user. Undefined when no one can be asked now. */
  readonly approve?: ((diff: string) => Promise<boolean | undefined>) | undefined;
}

/** What agents, judges and roles need, on the machine where they run. */
export interface Workshop extends Pass {
  readonly gateway: Gateway;
  readonly sandbox: Sandbox;
  readonly rooms: Readonly<Record<"agent" | "judge", Rooms>>;
  /** A folder that is removed when the work ends. */
  readonly scratch: string;
}

/** Enough of a content hash to tell things apart inside one experiment's keys. */
export const short = ({ doc }: DocRef): string => doc.slice(0, 12);

/** The key of what is done at a place with a task and a harness, or a task and some changes. Null is an invalid harness. */
export const keyOf = (place: string, subject: DocRef | null, task: { ref: DocRef }): string =>
  `${place}/${subject ? short(subject) : "invalid"}-${short(task.ref)}`;

export const beneath = (place: string, parts: readonly (string | number)[]): string =>
  [place, ...parts].filter((part) => part !== "").join("/");
