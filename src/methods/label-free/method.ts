import { join } from "node:path";
import { withStatus } from "../../report/progress.js";
import { count } from "../../report/text.js";
import { defineMethod } from "../define.js";
import { LabelFreeContract } from "./contract.js";
import { BatchJudged, Child, ChoiceRead, Commit, HarnessWritten, ProgramChecked } from "./decisions.js";
import { describeBatchDecision } from "./progress.js";
import { reportStream } from "./report.js";
import { COMMITTED_FOLDER, streamSummary } from "./summary.js";

/** Evolves the agent's program on a stream of tasks, with no verdict to go by. `ralph evolve` starts it. */
export const labelFreeMethod = defineMethod({
  name: "label-free",
  version: 1,
  contract: LabelFreeContract,
  steps: [ProgramChecked, ChoiceRead, HarnessWritten],
  decisions: [Child, Commit, BatchJudged],
  policy: {
    runs: () => ({ pinsModel: true }),
    whyNoChampion: ({ dir }) =>
      `a label-free evolution promotes nothing. Its last commit is the harness ${join(dir, COMMITTED_FOLDER)}`,
  },
  plan({ batches, branches, rounds, closing, maxSamples }) {
    const tasks = batches.flat().length;
    return {
      work: `${count(tasks, "task")} in ${batches.length} ${batches.length === 1 ? "batch" : "batches"}, each with ${count(rounds, "round")} of ${branches} proposals, and no verdict before its commit`,
      maxRuns: tasks * (1 + branches * rounds + (closing ? 0 : maxSamples)),
    };
  },
  run: async (contract, lab) => (await import("./run.js")).labelFree(contract, lab),
  summarize: streamSummary,
  report: reportStream,
  describeDecision: describeBatchDecision,
  progress: (_, state) => ({
    status: () => state.spent || "starting",
    line: (event) => withStatus(describeBatchDecision(event), state),
  }),
});
