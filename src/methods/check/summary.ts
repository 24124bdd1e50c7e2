import { decisionsOf } from "../../record/method-steps.js";
import type { RecordOf } from "../../record/record.js";
import type { CheckContract } from "./contract.js";
import { Soundness, TASK_PROBLEMS } from "./decisions.js";

export function checkSummary({ events, contract }: RecordOf<CheckContract>) {
  const tasks = decisionsOf(events, Soundness).map(({ task, problems, exitCodeOnly }) => ({
    task,
    sound: problems.length === 0,
    problems: problems.map(TASK_PROBLEMS.describe),
    exitCodeOnly,
  }));
  return { total: contract.tasks.length, sound: tasks.filter(({ sound }) => sound).length, tasks };
}
