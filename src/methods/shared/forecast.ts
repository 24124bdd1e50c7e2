import { agentNamed } from "../../agents/registry.js";
import { LAYERS, LAYERS_FILE } from "../../harness/layers.js";
import type { ContractOf } from "../../record/contract.js";
import { idsOf, type Unit } from "../../record/design.js";
import { Wealth } from "../../stats/betting.js";
import { detectableGain, tasksToDetect } from "../../stats/power.js";

/** How a budget is divided, and what it can be expected to show. Budgets are in runs. */

type Evolving = Pick<ContractOf<"evolve">, "recipe" | "splits">;

/** The runs of one pair on every validation task. */
export const runsPerVisit = ({ splits }: Evolving): number => 2 * idsOf(splits.validation).length;

/** What a cell of a matrix keeps of its money for the scorecard: the seed, the champion, and it without each layer. */
export const closingRuns = ({ closing, splits, agent }: ContractOf<"evolve">): number =>
  (closing?.trials ?? 0) *
  idsOf(splits.scorecard).length *
  (2 + (agentNamed(agent?.name)?.supports?.includes(LAYERS_FILE) ? LAYERS.length : 0));

export function heldBackOf(whole: number, contract: Evolving): number {
  const { least, most, pairs, runs, maxPairs } = contract.recipe.heldBack;
  const visit = runsPerVisit(contract);
  return Math.min(Math.max(least * whole, pairs * visit, runs), most * whole, maxPairs * visit);
}

/** On each validation task. It is better to miss the last few tasks than to leave a pair on every task unspent. */
export const pairsFor = (runs: number, contract: Evolving): number =>
  Math.max(1, Math.min(contract.recipe.heldBack.maxPairs, Math.floor(runs / runsPerVisit(contract) + 0.15)));

/** The leading units that so many runs pay for. */
export function affordable(units: readonly Unit[], pairs: number, runs: number): Unit[] {
  let left = runs;
  return units.filter(({ tasks }) => {
    left -= 2 * pairs * tasks.length;
    return left >= 0;
  });
}

export function forecastOf(contract: ContractOf<"compare" | "evolve">) {
  const { limits, estimate, test } = contract;
  const wanted = contract.method === "compare" ? 2 * contract.tasks.length * contract.trials : (limits.maxRuns ?? 0);
  const buys = Math.floor(
    Math.min(
      wanted,
      limits.maxTokens / estimate.tokens,
      estimate.usd && limits.maxUsd ? limits.maxUsd / estimate.usd : Infinity,
    ),
  );
  const { all, pairs, runs, search } =
    contract.method === "compare"
      ? { all: contract.units, pairs: contract.trials, runs: buys, search: null }
      : divided(buys, contract);
  const units = affordable(all, pairs, runs);
  const isCheaper = contract.method === "evolve" && contract.goal === "cheaper";
  const design = {
    bets: test,
    alpha: test.alpha,
    pairs,
    mean: isCheaper ? -test.margin : 0,
  };
  const sweep = units.map(() => ({ pairs }));
  return {
    perRun: estimate,
    runs: buys,
    /** The runs for searching. With none, there is one rewrite. */
    search,
    units: units.length,
    pairs,
    /** Whether winning every unit would be proof. */
    canProve: new Wealth(design.mean, test).couldReject(test.alpha, sweep),
    detectableGain: detectableGain(units.length, { ...design, mean: 0 }) ?? null,
    /** To find the gain worth finding or, for the goal "cheaper", to show that an equal harness is no worse. */
    unitsWanted: tasksToDetect(isCheaper ? 0 : test.gain, design),
  };
}

function divided(whole: number, contract: ContractOf<"evolve">) {
  const { recipe, splits } = contract;
  const heldBack = heldBackOf(whole, contract);
  const races = contract.pooling !== undefined || recipe.races.some(({ search }) => whole - heldBack >= search);
  const runs = races ? heldBack : whole - Math.min(whole - heldBack, 2 * recipe.pilot);
  return {
    all: splits.validation,
    pairs: pairsFor(runs, contract),
    runs,
    search: races ? Math.floor(whole - heldBack) : 0,
  };
}
