import { decisionIn } from "../../record/method-steps.js";
import { tasksCompared } from "../../record/pairs.js";
import { defineMethod } from "../define.js";
import { compareCommand } from "./command.js";
import { CompareContract, Compared } from "./contract.js";
import { planComparison } from "./plan.js";
import { reportComparison } from "./report.js";
import { compare } from "./run.js";
import { comparisonScores, comparisonSummary } from "./summary.js";

/** Is B better than A? They differ in their harness, their agent or their model. */
export const compareMethod = defineMethod({
  name: "compare",
  version: 3,
  contract: CompareContract,
  decisions: [Compared],
  command: compareCommand,
  policy: {
    runs: ({ reused }) => ({ pinsModel: true, ...(reused && { served: reused.served }) }),
    otherHarnesses: ({ challenger }) => [{ label: "harness B", harness: challenger }],
    harnessToReplace: ({ contract }) => contract.challenger,
    tasksUsed: ({ events }) => tasksCompared(events),
    scores: comparisonScores,
  },
  plan: planComparison,
  run: compare,
  summarize: comparisonSummary,
  report: reportComparison,
  describeDecision: (event) => decisionIn(event, Compared)?.decision,
});
