import type { DocRef } from "../../spine/blobs.js";
import type { Harness } from "../harness/harness.js";
import type { DecisionType } from "../record/decisions.js";
import type { Event, Events } from "../record/events.js";
import type { Pass } from "../runners/context.js";
import type { Runner } from "../runners/runner.js";
import type { Task } from "../tasks/task.js";
import type { StepContext } from "./lab.js";
import type { RunOptions } from "./questions.js";

/** What a method's Lab works with, in one pass over an experiment. */
export interface Context extends Pass, StepContext {
  readonly dir: string;
  readonly runner: Runner;
  /** The record so far, which grows during a live pass. */
  readonly events: readonly Event[];

  /** The kinds that the method may record. */
  readonly decisions: readonly DecisionType[];
  /** Called for each finished run, with the harness, task and options that the method asked for. */
  readonly onRun?: ((run: AskedRun) => void) | undefined;
}

/** Enough of a content hash to tell things apart inside one experiment's keys. */
export const short = ({ doc }: DocRef): string => doc.slice(0, 12);

/** The key of what is done at a place with a task and a harness, or a task and some changes. Null is an invalid harness. */
export const keyOf = (place: string, subject: DocRef | null, task: { ref: DocRef }): string =>
  `${place}/${subject ? short(subject) : "invalid"}-${short(task.ref)}`;

export const placeBelow = (place: string, parts: readonly (string | number)[]): string =>
  [place, ...parts].filter((part) => part !== "").join("/");

export interface AskedRun {
  readonly key: string;
  readonly place: string;
  readonly harness: Harness | { invalid: string };
  readonly task: Task;
  readonly options: RunOptions | undefined;
  readonly ended: Events["run.ended"];
}
