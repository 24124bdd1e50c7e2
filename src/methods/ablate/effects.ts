import { isEvidence } from "../../record/outcome.js";
import { type Interval, rounded } from "../../record/pair-statistics.js";
import { tokensOf } from "../../record/spend.js";
import { type Effect, effectsOf } from "../../stats/factorial.js";
import type { AblateContract, PartResult, UnitAblated } from "./contract.js";

type Terms = Pick<AblateContract, "parts" | "holdout" | "costShare" | "leastCost">;

/** Whether a run gave no evidence, or the check that is the metric gave no result. */
export const isMissing = ({
  outcome,
  isUnmarked,
}: Pick<UnitAblated["runs"][number], "outcome" | "isUnmarked">): boolean => !isEvidence(outcome) || isUnmarked === true;

/** The chance beyond each end of a part's intervals. Over all parts and all three verdicts they add up to alpha. */
export const tailsOf = ({ parts, holdout, costShare }: Terms) => ({
  gain: (holdout.test.alpha * (1 - costShare)) / (2 * parts.length),
  cost: (holdout.test.alpha * costShare) / parts.length,
});

/** What each part adds to the result and to the cost. Without `isComplete` no verdict is given, as a stop may have chosen its moment. */
export function partResults(units: readonly UnitAblated[], terms: Terms, isComplete: boolean): PartResult[] {
  const { margin, maxMissing } = terms.holdout.test;
  const tails = tailsOf(terms);
  const runs = units.flatMap(({ unit, runs }) =>
    runs.map((run) => ({ ...run, unit, has: [...run.has].map((mark) => mark === "1") })),
  );
  // A run without evidence is worth nothing, so that no part can look good by turning reds into faults.
  const gains = effectsOf(runs, tails.gain, 1);
  const whole = runs.filter((run) => !isMissing(run));
  const paid = whole.filter(({ spend }) => tokensOf(spend) > 0);
  const isPriced = paid.every(({ spend }) => spend.usd);
  const logCosts = paid.map((run) => ({ ...run, value: Math.log((isPriced && run.spend.usd) || tokensOf(run.spend)) }));
  const costs = effectsOf(logCosts, tails.cost, 0);
  const canDecide = isComplete && runs.length - whole.length <= maxMissing * runs.length;

  return terms.parts.map((_, part) => {
    const gain = scaled(gains?.[part] ?? { estimate: 0, interval: [-1, 1] }, (value) =>
      Math.min(1, Math.max(-1, value)),
    );
    const cost = costs?.[part] && scaled(costs[part], Math.exp);
    const verdict = canDecide ? verdictOf(gain, cost, terms.leastCost) : "unclear";
    return {
      gain: gain.estimate,
      interval: gain.interval,
      costRatio: cost?.estimate ?? null,
      costInterval: cost?.interval ?? null,
      verdict,
      // A part that seems to help by more than the margin is worth keeping, even unproven.
      removed: verdict === "hurts" || (verdict === "costs" && gain.estimate < margin),
    };
  });
}

function verdictOf(gain: Effect, cost: Effect | undefined, leastCost: number): PartResult["verdict"] {
  if (gain.interval[0] > 0) return "helps";
  if (gain.interval[1] < 0) return "hurts";
  return cost && cost.interval[0] > 1 && cost.estimate >= 1 + leastCost ? "costs" : "unclear";
}

function scaled({ estimate, interval: [lower, upper] }: Effect, scale: (value: number) => number): Effect {
  const interval: Interval = [rounded(scale(lower)), rounded(scale(upper))];
  return { estimate: rounded(scale(estimate)), interval };
}
