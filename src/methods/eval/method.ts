import { withSpend, withStatus } from "../../report/progress.js";
import { count } from "../../report/text.js";
import { total } from "../../stats/sums.js";
import { defineMethod } from "../define.js";
import { evalCommand } from "./command.js";
import { EvalContract, Score, trialsOf } from "./contract.js";
import { reportEval } from "./report.js";
import { evaluate } from "./run.js";
import { evalScores, evalSummary } from "./summary.js";

/** One harness over a suite, or answers that were made elsewhere. */
export const evalMethod = defineMethod({
  name: "eval",
  version: 1,
  contract: EvalContract,
  decisions: [Score],
  command: evalCommand,
  policy: {
    // Answers made elsewhere cost nothing to judge, and a benchmark's owner counts them whatever its reference does.
    runs: ({ answers }) => (answers ? { judgesRedReferences: true } : {}),
    tasksUsed: () => ({}),
    scores: evalScores,
  },
  plan(contract) {
    const { tasks, trials, answers } = contract;
    const maxRuns = total(trialsOf(contract));
    const times = answers ? ", on answers made elsewhere" : ` x ${count(trials, "trial")}`;
    return { work: `${count(tasks.length, "task")}${times}: ${count(maxRuns, "run")}`, maxRuns };
  },
  run: evaluate,
  summarize: evalSummary,
  report: reportEval,
  progress(contract, state) {
    const planned = count(total(trialsOf(contract)), "run");
    return {
      status: () => withSpend(`${state.ended} of ${planned}, ${state.green} green`, state),
      line: ({ type, data }) =>
        type === "run.ended" ? withStatus(`${data.place}: ${data.outcome}`, state) : undefined,
    };
  },
});
