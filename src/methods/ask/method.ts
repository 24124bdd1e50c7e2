import { loadHarness } from "../../harness/harness.js";
import { blinded } from "../../tasks/blind-task.js";
import { defineMethod } from "../define.js";
import { askCommand } from "./command.js";
import { AskContract } from "./contract.js";
import { reportAnswer } from "./report.js";
import { askSummary } from "./summary.js";

/** One question to one agent. Nothing judges the answer. */
export const askMethod = defineMethod({
  name: "ask",
  version: 1,
  contract: AskContract,
  command: askCommand,
  plan: () => ({ work: "one question, with no judge", maxRuns: 1 }),
  async run({ harness, tasks }, lab) {
    const blind = lab.blind().at("ask");
    for (const { id } of tasks) await blind.solve(loadHarness(harness, lab.blobs), blinded(lab.task(id), lab.blobs));
  },
  summarize: askSummary,
  succeeded: ({ answer }) => answer !== null,
  report: reportAnswer,
  progress: (_, state) => ({ status: () => state.spent || "starting" }),
});
