import { type Difference, lowerBound, negated } from "../stats/betting.js";
import { gaffkeLowerBound } from "../stats/gaffke.js";
import { isNonZero, pairedInterval, rateInterval, signFlip } from "../stats/paired.js";
import { mean, total } from "../stats/sums.js";
import type { PairedUnit } from "./decisions.js";
import { hasTooManyMissing, type Test } from "./design.js";
import { isEvidence } from "./outcome.js";
import { costRatio, sum } from "./spend.js";

/** From paired runs to figures. Side b is the candidate, and a difference is b's pass rate less a's. */

type Pair = PairedUnit["pairs"][number];

export const hasEvidence = ({ a, b, scores }: Pair): boolean =>
  isEvidence(a) && isEvidence(b) && scores?.a !== null && scores?.b !== null;
const sideScore = (pair: Pair, side: "a" | "b"): number => pair.scores?.[side] ?? Number(pair[side] === "green");
export const differenceOf = (pair: Pair): number => sideScore(pair, "b") - sideScore(pair, "a");

/**
 * A pair without evidence counts as lost for a lower bound and as won for an upper one, so hiding a red gains nothing.
 */
export const worstCase = ({ pairs }: PairedUnit): Difference => withMissingAs(-1, pairs);
export const bestCase = ({ pairs }: PairedUnit): Difference => withMissingAs(1, pairs);

/**
 * `pairs` sizes the bet, and counts the trials of one task. Counting a whole group's would favour a harness that suits
 * large groups.
 */
const withMissingAs = (missing: number, pairs: readonly Pair[]): Difference => ({
  x: mean(pairs.map((pair) => (hasEvidence(pair) ? differenceOf(pair) : missing))),
  pairs: new Set(pairs.map(({ trial }) => trial)).size,
});

/** Decisions are compared on replay, and the last digits of a logarithm differ from one machine to the next. */
export const rounded = (value: number): number => Math.round(value * 1e6) / 1e6 + 0;

/** The mean of the units' rates, with its 95% interval. `units` is how many they count as. */
export const meanRate = (rates: readonly number[], units = rates.length) => ({
  rate: rounded(mean(rates)),
  interval: rateInterval(rates, 0.025, units).map(rounded),
});

export const missingIn = ({ pairs }: PairedUnit): number => pairs.filter((pair) => !hasEvidence(pair)).length;

/** One unit's pass rate on each side. */
export interface UnitRates {
  readonly unit: string;
  readonly a: number;
  readonly b: number;
}

export function contrast(seen: readonly UnitRates[]) {
  const rateOf = (side: "a" | "b") => (seen.length > 0 ? rounded(mean(seen.map((unit) => unit[side]))) : null);
  const moved = (sign: number) =>
    seen.filter(({ a, b }) => isNonZero(b - a) && Math.sign(b - a) === sign).map(({ unit }) => unit);
  return {
    gain: rounded(mean(seen.map(({ a, b }) => b - a))),
    rates: { a: rateOf("a"), b: rateOf("b") },
    flipped: { gained: moved(1), lost: moved(-1) },
  };
}

/** The observed rates, gain and cost. Each unit counts once. */
export function measure(units: readonly PairedUnit[]) {
  const seen = units
    .map(({ unit, pairs }) => ({ unit, pairs: pairs.filter(hasEvidence) }))
    .filter(({ pairs }) => pairs.length > 0)
    .map(({ unit, pairs }) => ({
      unit,
      a: mean(pairs.map((pair) => sideScore(pair, "a"))),
      b: mean(pairs.map((pair) => sideScore(pair, "b"))),
    }));

  const cost = { a: sum(units.map(({ cost }) => cost.a)), b: sum(units.map(({ cost }) => cost.b)) };
  return {
    ...contrast(seen),
    metric: units[0]?.check ?? (units.some(({ pairs }) => pairs[0]?.scores) ? "score" : "green"),
    ...(units.some(({ isModelMarked }) => isModelMarked) && { isModelMarked: true }),
    units: units.length,
    pairs: total(units.map(({ pairs }) => pairs.length)),
    missing: total(units.map(missingIn)),
    cost: { ...cost, ratio: rounded(costRatio(cost.b, cost.a)) },
  };
}

export type Interval = [lower: number, upper: number];

/** An interval for the gain. Each end holds with confidence 1 - alpha, no matter when the runs were stopped. */
export const anytimeInterval = (units: readonly PairedUnit[], test: Test): Interval =>
  gateInterval(units, { ...test, early: undefined }, false);

/** The interval with which a sequential test ended. `isComplete` says that it did not stop for its results. */
export function gateInterval(units: readonly PairedUnit[], test: Test, isComplete: boolean): Interval {
  const { alpha, early } = test;
  const bound = (differences: readonly Difference[], share: number) =>
    Math.max(
      lowerBound(differences, test, alpha * share),
      early && isComplete
        ? gaffkeLowerBound(
            differences.map(({ x }) => x),
            alpha * (1 - share),
          )
        : -1,
    );
  const { gain } = measure(units);
  return [
    rounded(Math.min(gain, bound(units.map(worstCase), early?.above ?? 1))),
    rounded(Math.max(gain, -bound(units.map(bestCase).map(negated), early?.below ?? 1))),
  ];
}

/** The interval of a test that is under way. The exact test has not shown what the bets alone would, so it holds zero. */
export function interimInterval(units: readonly PairedUnit[], test: Test): Interval {
  const [lower, upper] = anytimeInterval(units, test);
  return test.early ? [Math.min(lower, 0), Math.max(upper, 0)] : [lower, upper];
}

/**
 * For a number of tasks that was fixed beforehand: the exact one-sided p-values, and an interval with `tail` beyond
 * each end. The interval is approximate, so where it and the test disagree about zero, the test decides.
 */
export function fixedTest(worst: readonly number[], best: readonly number[], tail: number) {
  const p = { above: signFlip(worst), below: signFlip(best.map((x) => -x)) };
  const interval: Interval = [
    rounded(alignBoundWithTest(pairedInterval(worst, tail)[0], p.above <= tail, 0)),
    rounded(-alignBoundWithTest(-pairedInterval(best, tail)[1], p.below <= tail, 0)),
  ];
  return {
    p: Math.min(1, 2 * Math.min(p.above, p.below)),
    isBetter: p.above <= tail,
    isWorse: p.below <= tail,
    interval,
  };
}

/** Moves a lower bound to the side of `threshold` that a test found, so that the interval and the test agree. */
export const alignBoundWithTest = (lower: number, isAbove: boolean, threshold: number): number =>
  (isAbove ? Math.max : Math.min)(lower, threshold);

/** A fixed-size comparison, two-sided at the test's error rate. */
export function compareFixedSize(units: readonly PairedUnit[], test: Pick<Test, "alpha" | "maxMissing">) {
  const measured = measure(units);
  const xs = (side: (unit: PairedUnit) => Difference) => units.map((unit) => side(unit).x);
  const { p, interval, isBetter } = fixedTest(xs(worstCase), xs(bestCase), test.alpha / 2);
  return { ...measured, interval, p, holds: isBetter && !hasTooManyMissing(measured, test) };
}
