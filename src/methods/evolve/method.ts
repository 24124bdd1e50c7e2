import { defineMethod } from "../define.js";
import { evolveCommand } from "./command.js";
import { EvolveContract } from "./contract.js";
import {
  CitationsRead,
  EditsChecked,
  LayersRehearsed,
  Leaders,
  ProposalDecision,
  ProposalRead,
  Pruned,
  SearchFrozen,
  Unimproved,
} from "./decisions.js";
import { planEvolution } from "./plan.js";
import { evolutionPolicy } from "./policy.js";
import { describeSearchDecision, evolutionProgress } from "./progress.js";
import { reportEvolution } from "./report.js";
import { evolutionSummary } from "./summary.js";

/** Searches for a better harness on train tasks, and certifies the best once, on tasks that the search never saw. */
export const evolveMethod = defineMethod({
  name: "evolve",
  version: 3,
  contract: EvolveContract,
  steps: [CitationsRead, ProposalRead, EditsChecked, LayersRehearsed],
  decisions: [ProposalDecision, Unimproved, Pruned, Leaders, SearchFrozen],
  command: evolveCommand,
  policy: evolutionPolicy,
  plan: planEvolution,
  run: async (contract, lab) => (await import("./run.js")).evolve(contract, lab),
  summarize: evolutionSummary,
  report: reportEvolution,
  describeDecision: describeSearchDecision,
  progress: evolutionProgress,
});
