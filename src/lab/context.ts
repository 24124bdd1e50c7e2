import type * as z from "zod";
import type { DocRef } from "../../spine/blobs.js";
import type { Knobs } from "../harness/form.js";
import type { Harness } from "../harness/harness.js";
import type { Role } from "../record/contract.js";
import type { Event, Events } from "../record/events.js";
import type { ExperimentRecord } from "../record/record.js";
import type { Pass } from "../runners/context.js";
import type { Recorded } from "../runners/local/work.js";
import type { Runner } from "../runners/runner.js";
import type { Task } from "../tasks/task.js";

/** What a method's Lab works with, in one pass over an experiment. */
export interface Context extends Pass {
  readonly dir: string;
  readonly runner: Runner;
  /** The record so far, which grows during a live pass. */
  readonly events: readonly Event[];
  /** Runs a child experiment to completion, or throws the Stop that ended it early. */
  readonly runChild?: ((name: string) => Promise<ExperimentRecord>) | undefined;
  /** Called for each finished run, with the harness, task and options that the method asked for. */
  readonly onRun?: ((run: AskedRun) => void) | undefined;
  /** Asks the user. Undefined when no one can be asked now. */
  readonly approve?: ((diff: string) => Promise<boolean | undefined>) | undefined;
}

/** Enough of a content hash to tell things apart inside one experiment's keys. */
export const short = ({ doc }: DocRef): string => doc.slice(0, 12);

/** The key of what is done at a place with a task and a harness, or a task and some changes. Null is an invalid harness. */
export const keyOf = (place: string, subject: DocRef | null, task: { ref: DocRef }): string =>
  `${place}/${subject ? short(subject) : "invalid"}-${short(task.ref)}`;

export const placeBelow = (place: string, parts: readonly (string | number)[]): string =>
  [place, ...parts].filter((part) => part !== "").join("/");

export interface RunOptions {
  readonly reviser?: Reviser | undefined;
  /** Overrides the attempt limits of the contract and the harness, for a control that is allowed more attempts. */
  readonly attempts?: number;
  readonly answer?: Recorded | undefined;
}

/** Builds the question that asks a model to revise a run's knobs. It is given only the feedback that the agent got. */
export type Reviser = (knobs: Knobs, feedback: readonly string[]) => Question<Omit<Knobs, "attempts">>;

export interface Question<T> {
  readonly role: Role;
  readonly prompt: string;
  /** The reply's schema. It is sent to the provider, and the reply is also validated here. */
  readonly schema: z.ZodType<T>;
}

export interface AskedRun {
  readonly key: string;
  readonly place: string;
  readonly harness: Harness | { invalid: string };
  readonly task: Task;
  readonly options: RunOptions | undefined;
  readonly ended: Events["run.ended"];
}
