import type { JudgeSetup } from "../../../shell/reading.js";
import { withTaskNeeds } from "../../../shell/services.js";
import type { Changes } from "../../../shell/tree.js";
import type { Reading } from "../../../shell/verdict.js";
import { DEFAULT_JUDGE_TIMEOUT_S } from "../../record/contract.js";
import { judgeRulesOf } from "../../tasks/judge-rules.js";
import type { Task } from "../../tasks/task.js";
import type { LocalContext } from "../context.js";

/** Has the judge read a task's workspace once, with these changes and hidden/ laid over it. */
export function readerFor(context: LocalContext, task: Task): (changes: Changes) => Promise<Reading> {
  const { blobs, sandbox, interrupt, contract, dirPools } = context;
  const { graderOf, takeReading } = judgeRulesOf(contract);
  const grader = graderOf(task, blobs);
  const limits = { timeoutS: timeoutOf(context, task), interrupt };
  const { judge: command } = task.settings;
  if (!command) return (changes) => grader.read(grader.treeWith(changes), limits);

  const setup: JudgeSetup = {
    ...grader,
    ...limits,
    sandbox: withTaskNeeds(sandbox, task.settings, "judge"),
    store: blobs,
    command,
    network: contract.sandbox.judgeNetwork ?? false,
    acquireDirs: () => dirPools.judge.acquire(task),
  };
  return (changes) => takeReading(setup, grader.treeWith(changes));
}

export const timeoutOf = ({ contract }: LocalContext, task: Task): number =>
  contract.limits.judgeTimeoutS ?? task.settings.timeoutS ?? DEFAULT_JUDGE_TIMEOUT_S;
