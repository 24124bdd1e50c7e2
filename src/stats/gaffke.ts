import { highestRejected } from "./bisection.js";

/**
 * Gaffke's test of the null hypothesis "the mean difference is at most `mean`". It assumes only that the differences lie
 * in [-1, 1] and come from tasks drawn independently, and it may be applied once. On differences of -1, 0 and 1 and a
 * mean of zero, it is the exact sign test.
 *
 * One lost task is added, and each task gets a random exponential weight. The p-value is the chance that the weighted
 * mean is not above `mean`.
 */
export function gaffkeP(differences: readonly number[], mean = 0): number {
  const centred = [...differences, -1].map((x) => x - mean);
  const wins = centred.filter((x) => x > 0);
  const losses = centred.filter((x) => x < 0).map((x) => -x);
  return chanceToFinishFirst(wins, losses);
}

/** The highest mean that is rejected: it is above the true one with probability at most alpha. */
export const gaffkeLowerBound = (differences: readonly number[], alpha: number): number =>
  highestRejected((mean) => gaffkeP(differences, mean) <= alpha);

/** Smaller chances are left out, so that only the likely states are visited. */
const NEGLIGIBLE = 1e-15;

/**
 * The chance that one sum of exponential times is below another. `first` and `second` give their means. As such times
 * have no memory, each step ends the current time of one list or of the other.
 */
function chanceToFinishFirst(first: readonly number[], second: readonly number[]): number {
  // chances[n] is the chance that exactly n of `second` have ended when the last step of `first` ends.
  const chances = new Float64Array(second.length);
  chances[0] = 1;
  let start = 0;
  let end = 1;
  for (const own of first) {
    let carried = 0;
    for (let ended = start; ended < second.length && (ended < end || carried > NEGLIGIBLE); ended++) {
      const other = second[ended] ?? 0;
      const here = (chances[ended] ?? 0) + carried;
      carried = (here * own) / (own + other);
      chances[ended] = here - carried;
      end = Math.max(end, ended + 1);
    }
    while (start < end && (chances[start] ?? 0) < NEGLIGIBLE) start++;
  }
  return chances.reduce((sum, chance, ended) => (ended >= start ? sum + chance : sum), 0);
}
