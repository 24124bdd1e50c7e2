import { affordable } from "../../lab/certify.js";
import { ThresholdTest } from "../../lab/threshold-test.js";
import type { Contract } from "../../record/contract.js";
import type { Estimate, Reuse, Test, Unit } from "../../record/design.js";
import { detectableGain, tasksToDetect, USUAL_DISAGREEMENT } from "../../stats/power.js";

/** A planned comparison, as far as its forecast needs it. */
export interface Planned extends Pick<Contract, "limits" | "model"> {
  readonly estimate: Estimate;
  readonly test: Test;
  readonly reuse: Reuse;
  /** The most runs that it would make with no cap on money. */
  readonly maxRuns: number;
  /** The units that the harnesses are compared on. */
  readonly units: readonly Unit[];
  /** It is to show that a harness is no worse, and not that it is better. */
  readonly isCheaper: boolean;
  /** How so many runs are divided. `search` is null where there is none. */
  divide(runs: number): { pairs: number; runs: number; search: number | null };
}

/** What a budget buys, and what it can be expected to show. Budgets are in runs. */
export function forecastOf({ limits, estimate, test, maxRuns, units: all, isCheaper, divide }: Planned) {
  const buys = Math.floor(
    Math.min(
      maxRuns,
      limits.maxTokens / estimate.tokens,
      estimate.usd && limits.maxUsd ? limits.maxUsd / estimate.usd : Infinity,
    ),
  );
  const { pairs, runs, search } = divide(buys);
  const units = affordable(all, pairs, runs);
  const design = {
    bets: test,
    alpha: test.alpha,
    pairs,
    mean: isCheaper ? -test.margin : 0,
    disagreement: estimate.disagreement ?? USUAL_DISAGREEMENT,
    isExact: test.early !== undefined,
  };
  const wanted = new ThresholdTest(design.mean, test, test.early?.above);
  // A comparison that its cap stops may be resumed, so it does not spend the rest of alpha there. An evolution does.
  const isCutShort = search === null && units.length < all.length;
  const sweep = units.map(() => ({ pairs }));
  return {
    perRun: estimate,
    runs: buys,
    /** The runs for searching. With none, there is one rewrite. */
    search,
    units: units.length,
    pairs,
    /** Whether winning every unit would be proof. */
    canProve: isCutShort ? wanted.couldRejectEarly(sweep) : wanted.couldReject(sweep),
    /** The share of pairs that are taken to differ. */
    disagreement: design.disagreement,
    detectableGain: detectableGain(units.length, { ...design, mean: 0 }) ?? null,
    /** To find the gain worth finding or, for the goal "cheaper", to show that an equal harness is no worse. */
    unitsWanted: tasksToDetect(isCheaper ? 0 : test.gain, design),
  };
}
