import { type Changes, EMPTY, type Store } from "../../shell/tree.js";
import type { DocRef } from "../../spine/blobs.js";
import { type Harness, NO_HARNESS, storeHarness } from "../harness/harness.js";
import { loadChanges } from "../record/changes.js";
import type { Role } from "../record/contract.js";
import type { Decision } from "../record/decisions.js";
import type { Events, WorkEnding } from "../record/events.js";
import type { Spend } from "../record/spend.js";
import { Trace } from "../record/trace.js";
import { type Samples, samplesAt } from "../runners/local/effects.js";
import type { Probeable } from "../runners/local/probe-tool.js";
import type { Assignment } from "../runners/local/work.js";
import { type BlindTask, blinded } from "../tasks/blind-task.js";
import type { Task, TaskContent } from "../tasks/task.js";
import { beneath, type Context, keyOf } from "./context.js";
import { briefFor } from "./hooks.js";
import { wave } from "./slots.js";

export interface Unjudged {
  readonly changes: Changes;
  readonly ending: WorkEnding;
  readonly said: string;
  readonly trace: Trace | undefined;
  readonly spend: Spend;
}

/** A Lab that has no judge, and takes no task that has gold. */
export interface BlindLab {
  readonly store: Store;
  at(...place: (string | number)[]): BlindLab;
  /** From here down, runs on one task that make the same request get the same reply. */
  sharing(): BlindLab;
  solve(harness: Harness, task: BlindTask): Promise<Unjudged>;
  /** A role at work as an agent with tools, on a task that is made for it. */
  employ(role: Role, brief: TaskContent, probeable: Probeable): Promise<Unjudged>;
  refOf(harness: Harness): DocRef;
  wave: typeof wave;
  decide(decision: Decision): Promise<void>;
}

/** Runs a step's effect in a slot, and counts its cost. */
export type Working = (effect: () => Promise<Events["attempt.worked"]>) => Promise<Events["attempt.worked"]>;

export function blindLab(context: Context, place: string, working: Working, shared?: Samples): BlindLab {
  const { blobs, journal, runner } = context;
  const done = async (harness: Harness, task: Task, more: Pick<Assignment, "samples" | "role">): Promise<Unjudged> => {
    const key = `${keyOf(place, storeHarness(harness, blobs), task)}/1`;
    const brief = briefFor(harness, task, [], undefined, blobs);
    const assignment = { key, place, attempt: 1, harness, task, taskJudge: undefined, brief, from: EMPTY, ...more };
    const { changes, ending, said, trace, spend } = await working(() =>
      journal.step("attempt.worked", key, () => runner.work(assignment)),
    );
    return {
      ending,
      spend,
      changes: loadChanges(changes, blobs),
      said: blobs.text(said),
      trace: trace && Trace.parse(JSON.parse(blobs.text(trace))),
    };
  };
  return {
    store: blobs,
    wave,
    refOf: (harness) => storeHarness(harness, blobs),
    at: (...parts) => blindLab(context, beneath(place, parts), working, shared),
    sharing: () => blindLab(context, place, working, samplesAt(`${place}/samples`)),
    decide: (decision) => journal.decide("decision.made", `${place}/${decision.kind}`, { decision }),
    solve: (harness, task) =>
      done(harness, task, { samples: shared && { ...shared, place: `${shared.place}/${task.id}` } }),
    employ: (name, brief, probeable) => done(NO_HARNESS, blinded(brief, blobs), { role: { name, probeable } }),
  };
}
