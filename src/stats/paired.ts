import { probit } from "simple-statistics";
import type { Draws } from "./draws.js";
import { mean, total } from "./sums.js";

/** Tests and intervals for a number of tasks that was fixed beforehand. Each value is one task's, in [-1, 1]. */

/** A difference of two means can miss zero by a rounding error. */
export const isNonZero = (x: number): boolean => Math.abs(x) > 1e-9;

export const zOf = (tail: number): number => probit(1 - tail);

/**
 * The exact one-sided p-value of the sum, under the null hypothesis that each difference is as likely to have either
 * sign. On 0/1 results this is McNemar's exact test. Sizes are rounded to a grid, which keeps the test exact, as it
 * leaves the signs alone.
 */
export function signFlip(differences: readonly number[]): number {
  const xs = differences.filter(isNonZero);
  const largest = xs.reduce((most, x) => Math.max(most, Math.abs(x)), 0);
  const grid = Math.max(1, Math.min(FINEST_GRID, Math.floor(MAX_WORK / xs.length ** 2)));
  const rounded = xs.map((x) => Math.max(1, Math.round((Math.abs(x) / largest) * grid)));
  const unit = rounded.reduce(gcd, 0);
  const sizes = rounded.map((size) => size / unit);
  const observed = total(sizes.filter((_, task) => (xs[task] ?? 0) > 0));
  if (sizes.every((size) => size === 1)) return binomialTail(observed, sizes.length);

  const chances = new Float64Array(total(sizes) + 1);
  chances[0] = 1;
  let reach = 0;
  for (const size of sizes) {
    reach += size;
    for (let sum = reach; sum >= 0; sum--)
      chances[sum] = ((chances[sum] ?? 0) + (sum >= size ? (chances[sum - size] ?? 0) : 0)) / 2;
  }
  return Math.min(1, total([...chances.subarray(observed)]));
}

/**
 * The share of resamples of the tasks whose mean is not above zero: a one-sided p-value for the null hypothesis that
 * the mean is at most zero. It is only approximate, and too small where few tasks differ.
 */
export function bootstrap(differences: readonly number[], resamples: number, draws: Draws): number {
  const next = draws.stream();
  let notAbove = 0;
  for (let resample = 0; resample < resamples; resample++) {
    let sum = 0;
    for (const _ of differences) sum += differences[Math.floor(next() * differences.length)] ?? 0;
    if (sum < 1e-9) notAbove += 1;
  }
  return (notAbove + 1) / (resamples + 1);
}

/**
 * A normal interval for the mean difference, with `tail` beyond each end. One won and one lost task are added, as
 * Bonett and Price do for paired proportions, so that a few tasks that all agree do not give a point.
 */
export function pairedInterval(differences: readonly number[], tail: number): [number, number] {
  const xs = [...differences, 1, -1];
  const centre = mean(xs);
  const half = zOf(tail) * Math.sqrt(mean(xs.map((x) => (x - centre) ** 2)) / xs.length);
  return [Math.max(-1, centre - half), Math.min(1, centre + half)];
}

/** Wilson's interval for a mean of rates in [0, 1]. It takes each of `n` units to vary as much as a single run does. */
export function rateInterval(rates: readonly number[], tail: number, n = rates.length): [number, number] {
  const rate = mean(rates);
  const z = zOf(tail);
  const centre = (rate + z ** 2 / (2 * n)) / (1 + z ** 2 / n);
  const half = (z * Math.sqrt((rate * (1 - rate)) / n + z ** 2 / (4 * n ** 2))) / (1 + z ** 2 / n);
  return [Math.max(0, centre - half), Math.min(1, centre + half)];
}

/** Every number of trials up to 8 divides it. */
const FINEST_GRID = 840;
const MAX_WORK = 1e8;

const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));

/** The chance of at least `heads` in `flips` fair flips. */
function binomialTail(heads: number, flips: number): number {
  let logChance = -flips * Math.LN2;
  let tail = 0;
  for (let k = flips; k >= heads; k--) {
    tail += Math.exp(logChance);
    logChance += Math.log(k / (flips - k + 1));
  }
  return Math.min(1, tail);
}
