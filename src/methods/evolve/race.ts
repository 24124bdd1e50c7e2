import type { Lab } from "../../lab/lab.js";
import { rounded } from "../../record/pair-statistics.js";
import { Draws } from "../../stats/draws.js";
import { total } from "../../stats/sums.js";
import type { Candidate } from "./candidate.js";
import type { EvolveContract, Recipe } from "./contract.js";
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
 * champion's mean on that task. This is greedy and proves nothing: only certification does.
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
  let runs = 0;
  let childRuns = 0;
  let score = 0;

  const adopted = (): ProposalOutcome => {
    const own = child.against(champion);
    child.ratios = { cost: own.cost * champion.ratios.cost, time: own.time * champion.ratios.time };
    return costRejection(child, contract) ?? { fate: "adopted", detail: null };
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
    score = rounded(total(moves().map(({ task, difference }) => difference * child.on(task).length)));
    const isLast = picks.length === 0 || runs >= terms.runs || budget.spare < 2 * recipe.wave;
    const ending = (goal === "better" ? forBetter : forCheaper)(isLast);
    if (!ending) continue;
    const tasks = moves().map(({ task, difference }) => ({ task, difference: rounded(difference) }));
    return { ...ending, race: { runs, score, tasks } };
  }
}

export function costRejection(
  { ratios }: Candidate,
  { maxCostRatio, maxTimeRatio }: SearchContext["contract"],
): ProposalOutcome | undefined {
  if (ratios.cost > maxCostRatio)
    return { fate: "dropped", detail: { code: "too-costly", ratio: rounded(ratios.cost) } };
  return maxTimeRatio !== null && ratios.time > maxTimeRatio
    ? { fate: "dropped", detail: { code: "too-slow" } }
    : undefined;
}
