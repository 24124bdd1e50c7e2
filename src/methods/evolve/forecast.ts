import { agentNamed } from "../../agents/registry.js";
import { LAYERS, LAYERS_FILE } from "../../harness/layers.js";
import { idsOf } from "../../record/design.js";
import type { Planned } from "../shared/forecast.js";
import type { EvolveContract } from "./contract.js";

/** How a budget is divided, and what it can be expected to show. Budgets are in runs. */

type WithRecipe = Pick<EvolveContract, "recipe" | "splits">;

/** The runs of one pair on every validation task. */
export const runsPerVisit = ({ splits }: WithRecipe): number => 2 * idsOf(splits.validation).length;

/**
 * The runs that a matrix cell reserves for its scorecard: those of the starting harness, the champion, and the champion
 * without each layer.
 */
export const scorecardRuns = ({ closing, splits, agent }: EvolveContract): number =>
  (closing?.trials ?? 0) *
  idsOf(splits.scorecard).length *
  (2 + (agentNamed(agent?.name)?.supports?.includes(LAYERS_FILE) ? LAYERS.length : 0));

export function heldBackOf(whole: number, contract: WithRecipe): number {
  const { least, most, pairs, runs, maxPairs } = contract.recipe.heldBack;
  const visit = runsPerVisit(contract);
  return Math.min(Math.max(least * whole, pairs * visit, runs), most * whole, maxPairs * visit);
}

/**
 * The pairs to run on each validation task. It rounds up slightly, as missing the last few tasks is better than leaving
 * a pair on every task unspent.
 */
export const pairsFor = (runs: number, contract: WithRecipe): number =>
  Math.max(1, Math.min(contract.recipe.heldBack.maxPairs, Math.floor(runs / runsPerVisit(contract) + 0.15)));

export const plannedEvolution = (contract: EvolveContract): Planned => ({
  ...contract,
  maxRuns: contract.limits.maxRuns ?? 0,
  units: contract.splits.validation,
  isCheaper: contract.goal === "cheaper",
  divide: (runs) => divided(runs, contract),
});

function divided(whole: number, contract: EvolveContract) {
  const { recipe } = contract;
  const heldBack = heldBackOf(whole, contract);
  const races = contract.pooling !== undefined || recipe.races.some(({ search }) => whole - heldBack >= search);
  const runs = races ? heldBack : whole - Math.min(whole - heldBack, 2 * recipe.pilot);
  return {
    pairs: pairsFor(runs, contract),
    runs,
    search: races ? Math.floor(whole - heldBack) : 0,
  };
}
