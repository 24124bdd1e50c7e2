import type { DocRef } from "../../spine/blobs.js";
import type { ExperimentRecord } from "../record/record.js";
import type { Pass } from "../runners/context.js";
import type { Runner } from "../runners/runner.js";

/** What a method's Lab works with, in one pass over an experiment. */
export interface Context extends Pass {
  readonly dir: string;
  readonly runner: Runner;
  /** Takes one cell of a matrix to its end, or throws the Stop that ended it early. */
  readonly conductCell?: ((name: string) => Promise<ExperimentRecord>) | undefined;
  /** Asks the user. Undefined when no one can be asked now. */
  readonly approve?: ((diff: string) => Promise<boolean | undefined>) | undefined;
}

/** Enough of a content hash to tell things apart inside one experiment's keys. */
export const short = ({ doc }: DocRef): string => doc.slice(0, 12);

/** The key of what is done at a place with a task and a harness, or a task and some changes. Null is an invalid harness. */
export const keyOf = (place: string, subject: DocRef | null, task: { ref: DocRef }): string =>
  `${place}/${subject ? short(subject) : "invalid"}-${short(task.ref)}`;

export const beneath = (place: string, parts: readonly (string | number)[]): string =>
  [place, ...parts].filter((part) => part !== "").join("/");
