import type { Lab } from "../../lab/lab.js";
import { rounded } from "../../record/pair-statistics.js";
import { perGreen } from "../../record/usage.js";
import { Draws } from "../../stats/draws.js";
import { total } from "../../stats/sums.js";
import type { Candidate } from "./candidate.js";
import type { EvolveContract, Recipe } from "./contract.js";
import { nearerReds } from "./partial-credit.js";
import type { ProposalOutcome } from "./proposals.js";
import type { RunBudget } from "./run-budget.js";
import type { Training } from "./training.js";

export interface SearchContext {
  readonly contract: EvolveContract;
  readonly training: Training;
  readonly budget: RunBudget;
}

/** A candidate is not dropped for its cost until it has this many runs. */
const RUNS_TO_PRICE = 6;

/**
 * Races a child against the champion on train tasks. The score is the sum of the child's results, each less the
 * champion's mean on that task, with partial credit where greens are rare. This is greedy and proves nothing: only certification does.
 */
export async function race(
  lab: Lab,
  { contract, training, budget }: SearchContext,
  terms: Recipe["races"][number],
  { champion, child, round }: { champion: Candidate; child: Candidate; round: number },
): Promise<ProposalOutcome> {
  const { recipe, goal, test, seed } = contract;
  const draws = new Draws(seed, "race", round);
  const moves = () =>
    [...child.runs.keys()].map((task) => ({
      task,
      difference: child.rateOn(task, test.metric) - champion.rateOn(task, test.metric),
    }));
  const { partialCredit, giveUp } = recipe;
  const isRare =
    goal === "better" && !test.metric && champion.greens < (partialCredit?.below ?? 0) * champion.allRuns.length;
  const credit = () => (isRare && partialCredit ? partialCredit.worth * nearerReds(child, champion) : 0);
  let runs = 0;
  let childRuns = 0;
  let score = 0;

  const adopted = (): ProposalOutcome => {
    const own = child.against(champion);
    const { cost, time, greens } = champion.ratios;
    // Beside a starting harness that never won, no green is too costly.
    child.ratios = {
      cost: own.cost * cost,
      time: own.time * time,
      greens: greens === Infinity ? greens : own.greens * greens,
    };
    return costRejection(child, contract, training) ?? { fate: "adopted", detail: null };
  };
  const forBetter = (isLast: boolean): ProposalOutcome | undefined => {
    if (score >= terms.adoptAt || (isLast && score >= terms.adoptAt / 2)) return adopted();
    if (score <= recipe.dropAt) return { fate: "dropped", detail: { code: "fell-behind" } };
    return isLast ? { fate: "dropped", detail: { code: "not-ahead" } } : undefined;
  };
  const forCheaper = (isLast: boolean): ProposalOutcome | undefined => {
    if (score <= 2 * recipe.dropAt - test.margin * childRuns)
      return { fate: "dropped", detail: { code: "fell-behind" } };
    if (childRuns < RUNS_TO_PRICE && !isLast) return undefined;
    if (child.against(champion).cost > 1 - recipe.saving.least)
      return { fate: "dropped", detail: { code: "not-cheaper" } };
    return childRuns >= recipe.saving.runs || isLast ? adopted() : undefined;
  };

  for (let wave = 0; ; wave++) {
    const picks = Array.from({ length: recipe.wave }, () => training.draw(draws) ?? []).flat();
    const entries = picks.flatMap((task, index) => {
      const planned = child.on(task.id).length + picks.slice(0, index + 1).filter((pick) => pick === task).length;
      const candidates = champion.on(task.id).length < planned ? [champion, child] : [child];
      return candidates.map((candidate) => ({ candidate, task }));
    });
    await training.run(lab.at(wave), entries);
    runs += entries.length;
    childRuns += picks.length;
    score = rounded(total(moves().map(({ task, difference }) => difference * child.on(task).length)) + credit());
    const isHopeless =
      giveUp !== undefined && !training.hasScored && childRuns >= giveUp.race && score < terms.adoptAt / 2;
    const isLast = isHopeless || picks.length === 0 || runs >= terms.runs || budget.spare < 2 * recipe.wave;
    const ending = (goal === "better" ? forBetter : forCheaper)(isLast);
    if (!ending) continue;
    const tasks = moves().map(({ task, difference }) => ({ task, difference: rounded(difference) }));
    return { ...ending, race: { runs, score, tasks } };
  }
}

export function costRejection(
  { ratios }: Candidate,
  { maxCostRatio, costPer, maxTimeRatio }: SearchContext["contract"],
  training: Training,
): ProposalOutcome | undefined {
  const isPerGreen = costPer === "green";
  // Until some run is green, a green has no price.
  const ratio = isPerGreen ? (training.hasScored ? perGreen(ratios.cost, ratios.greens) : 0) : ratios.cost;
  if (ratio > maxCostRatio)
    return {
      fate: "dropped",
      detail: { code: isPerGreen && ratios.greens > 1 ? "greens-too-costly" : "too-costly", ratio: rounded(ratio) },
    };
  return maxTimeRatio !== null && ratios.time > maxTimeRatio
    ? { fate: "dropped", detail: { code: "too-slow" } }
    : undefined;
}
