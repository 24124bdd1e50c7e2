import { decisionIn } from "../../record/method-steps.js";
import { count } from "../../report/text.js";
import { defineMethod } from "../define.js";
import { checkCommand } from "./command.js";
import { CheckContract } from "./contract.js";
import { FairnessRead, ReferenceScreened, Soundness } from "./decisions.js";
import { reportCheck } from "./report.js";
import { checkSummary } from "./summary.js";

/** Whether each task of a suite can tell a solution from none. */
export const checkMethod = defineMethod({
  name: "check",
  version: 2,
  contract: CheckContract,
  steps: [ReferenceScreened, FairnessRead],
  decisions: [Soundness],
  command: checkCommand,
  plan: ({ tasks, repeats }) => ({
    work: `${count(tasks.length, "task")}, each judged ${repeats} times untouched and with its reference`,
    maxRuns: 0,
  }),
  run: async (contract, lab) => (await import("./run.js")).check(contract, lab),
  summarize: checkSummary,
  succeeded: ({ sound, total }) => sound === total,
  report: reportCheck,
  progress({ tasks }) {
    let checked = 0;
    return {
      status: () => `${checked} of ${count(tasks.length, "task")} checked`,
      line(event) {
        if (decisionIn(event, Soundness)) checked += 1;
        return undefined;
      },
    };
  },
});
