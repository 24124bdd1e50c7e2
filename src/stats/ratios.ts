import { meanInterval } from "./student.js";
import { mean } from "./sums.js";

/** What one task took on each side: dollars, tokens, seconds or turns. */
export interface Amounts {
  readonly a: number;
  readonly b: number;
}

/** Below this many tasks, too little is known of the noise for an interval. */
const MIN_TASKS_FOR_RATIO = 5;

/** A run that took nothing would have no logarithm. */
const MAX_RATIO = 100;

const logRatio = ({ a, b }: Amounts): number =>
  a === b ? 0 : Math.log(Math.min(MAX_RATIO, Math.max(1 / MAX_RATIO, b / a)));

/** B over A on a typical task: the geometric mean of the tasks' ratios. */
export const typicalRatio = (amounts: readonly Amounts[]): number => Math.exp(mean(amounts.map(logRatio)));

/** A t interval for that ratio, with `tail` beyond each end. It assumes independent tasks, and is approximate. */
export function ratioInterval(amounts: readonly Amounts[], tail: number): [number, number] | undefined {
  if (amounts.length < MIN_TASKS_FOR_RATIO) return undefined;
  const [low, high] = meanInterval(amounts.map(logRatio), tail);
  return [Math.exp(low), Math.exp(high)];
}
