import { count } from "../../report/text.js";
import { ReferenceScreened } from "../check/decisions.js";
import { defineMethod } from "../define.js";
import { mineCommand } from "./command.js";
import { MineContract } from "./contract.js";
import { CandidateChecked, CandidateRead, SuiteUpdated } from "./decisions.js";
import { miningProgress } from "./progress.js";
import { reportMining } from "./report.js";
import { mineSummary } from "./summary.js";

/** Makes a suite of a repository's own history. */
export const mineMethod = defineMethod({
  name: "mine",
  version: 1,
  contract: MineContract,
  steps: [CandidateRead, ReferenceScreened, SuiteUpdated],
  decisions: [CandidateChecked],
  command: mineCommand,
  plan: ({ wanted, suite, candidates }) => ({
    work: `up to ${count(wanted, "task")} for ${suite}, from ${count(candidates.length, "candidate")}`,
    maxRuns: 0,
  }),
  run: async (contract, lab) => (await import("./run.js")).mine(contract, lab),
  summarize: mineSummary,
  succeeded: ({ total }) => total > 0,
  report: reportMining,
  progress: miningProgress,
});
