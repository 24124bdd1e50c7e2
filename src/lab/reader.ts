import { type Bench, type Reading, takeReading } from "../../shell/reading.js";
import { providing } from "../../shell/services.js";
import type { Changes } from "../../shell/tree.js";
import { DEFAULT_JUDGE_TIMEOUT_S } from "../record/contract.js";
import type { Task } from "../tasks/task.js";
import type { Workshop } from "./context.js";
import { markingOf } from "./marking.js";

/** Has the judge read a task's workspace once, with these changes and hidden/ laid over it. */
export function readerFor(workshop: Workshop, task: Task): (changes: Changes) => Promise<Reading> {
  const { blobs, sandbox, interrupt, contract, rooms } = workshop;
  const marking = markingOf(task, blobs);
  const limits = { timeoutS: timeoutOf(workshop, task), interrupt };
  const { judge: command } = task.settings;
  if (!command) return (changes) => marking.read(marking.treeWith(changes), limits);

  const bench: Bench = {
    ...marking,
    ...limits,
    sandbox: providing(sandbox, task.settings, "judge"),
    store: blobs,
    command,
    network: contract.sandbox.judgeNetwork ?? false,
    newRoom: () => rooms.judge.enter(task),
  };
  return (changes) => takeReading(bench, marking.treeWith(changes));
}

export const timeoutOf = ({ contract }: Workshop, task: Task): number =>
  contract.limits.judgeTimeoutS ?? task.settings.timeoutS ?? DEFAULT_JUDGE_TIMEOUT_S;
