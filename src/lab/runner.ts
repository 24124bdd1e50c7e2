import { type Judgement, judge, takeBaseline } from "../../shell/judge.js";
import type { Reading } from "../../shell/reading.js";
import { Rooms } from "../../shell/room.js";
import type { Changes } from "../../shell/tree.js";
import type { Events } from "../record/events.js";
import type { Task } from "../tasks/task.js";
import type { Workshop } from "./context.js";
import { readerFor, timeoutOf } from "./reader.js";
import { type Asking, type Reply, say } from "./say.js";
import { type Assignment, work } from "./work.js";

/**
 * All that starts a process or calls a model. The loop, the verdicts' record and the decisions stay with the Lab, which
 * makes a step of each result. A Stop is thrown.
 */
export interface Runner {
  work(assignment: Assignment): Promise<Events["attempt.worked"]>;
  say(asking: Asking): Promise<Reply>;
  /** One start of the judge, with these changes and hidden/ laid over the workspace. */
  read(task: Task, changes: Changes): Promise<Reading>;
  baseline(task: Task): Promise<Reading>;
  /** The changes must have passed the guard. A control is read on the machine that gave no verdict. */
  judge(task: Task, baseline: Reading, changes: Changes): Promise<Judgement>;
}

/** Does it all on this machine. */
export function localRunner(equipment: Omit<Workshop, "rooms">): Runner {
  const { scratch, blobs } = equipment;
  const workshop = { ...equipment, rooms: { agent: new Rooms(scratch, blobs), judge: new Rooms(scratch, blobs) } };
  const readers = new WeakMap<Task, ReturnType<typeof readerFor>>();
  const read: Runner["read"] = (task, changes) => {
    const reader = readers.get(task) ?? readerFor(workshop, task);
    readers.set(task, reader);
    return reader(changes);
  };
  return {
    read,
    work: (assignment) => work(workshop, assignment),
    say: (asking) => say(workshop, asking),
    baseline: (task) =>
      takeBaseline(
        () => read(task, task.solution),
        ({ silence, output }) =>
          silence === "timed out"
            ? ` (the limit is ${timeoutOf(workshop, task)} s)`
            : `: ${blobs.text(output).trim().slice(-300)}`.replace(/: $/, ""),
      ),
    judge: (task, baseline, changes) =>
      judge(baseline, (tree) => read(task, tree === "baseline" ? task.solution : changes)),
  };
}

const forbidden = () => Promise.reject(new Error("A replay runs nothing."));

export const NO_RUNNER: Runner = {
  work: forbidden,
  say: forbidden,
  read: forbidden,
  baseline: forbidden,
  judge: forbidden,
};
