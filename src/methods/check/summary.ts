import { decisionsOf, resultsOf } from "../../record/method-steps.js";
import type { RecordOf } from "../../record/record.js";
import { UNFAIRNESS } from "../../tasks/fairness/unfairness.js";
import type { CheckContract } from "./contract.js";
import { FairnessRead, Soundness, TASK_PROBLEMS } from "./decisions.js";

export function checkSummary({ events, contract }: RecordOf<CheckContract>) {
  const fairness = new Map(resultsOf(events, FairnessRead).map((read) => [read.task, read]));
  const tasks = decisionsOf(events, Soundness).map(({ task, problems, exitCodeOnly }) => {
    const read = fairness.get(task);
    return {
      task,
      sound: problems.length === 0,
      problems: problems.map(TASK_PROBLEMS.describe),
      exitCodeOnly,
      ...(read && {
        unstated: read.unstated,
        unfair: read.unfair ? UNFAIRNESS.describe(read.unfair) : null,
        dictatesFix: read.dictatesFix,
      }),
    };
  });
  return { total: contract.tasks.length, sound: tasks.filter(({ sound }) => sound).length, tasks };
}
