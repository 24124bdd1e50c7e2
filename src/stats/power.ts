import { type Bets, PAIR_VARIANCE, stakeOf } from "./betting.js";
import { fewestTasks } from "./bisection.js";
import { zOf } from "./paired.js";
import { total } from "./sums.js";

/** What a test can detect, for planning. */

const POWER = 0.8;

interface Design {
  readonly bets: Bets;
  readonly alpha: number;
  /** The pairs of runs on each task. */
  readonly pairs: number;
  /** The mean under the null hypothesis: 0, or less for a test of "no worse". */
  readonly mean: number;
  /** The share of pairs that differ. Left out, tasks are about as noisy as PAIR_VARIANCE says. */
  readonly disagreement?: number;
  /** For Gaffke's test after the last task, in place of the bets. */
  readonly isExact?: boolean;
}

/** Systems of like strength differ on 16 to 23% of the tasks of SWE-bench Verified. */
export const USUAL_DISAGREEMENT = 0.2;

/** Of the differences less the mean under the null hypothesis. `worst` is the size of an outright loss. */
interface Moments {
  readonly mean: number;
  readonly square: number;
  readonly worst: number;
}

/** The number of tasks with which Gaffke's test rejects with this power, by a normal approximation. */
export function tasksToReject({ mean, square, worst }: Moments, alpha: number, power: number): number {
  if (mean <= 1e-9) return Infinity;
  const spread = Math.sqrt(Math.max(0, square - mean ** 2));
  const isEnough = (n: number) =>
    n * mean - worst >= zOf(alpha) * Math.sqrt(n * square + worst ** 2) + zOf(1 - power) * spread * Math.sqrt(n);
  return fewestTasks(0, isEnough);
}

/**
 * The smallest gain, in whole percentage points, that `tasks` tasks detect with 80% power. Undefined if even winning
 * every task is not enough.
 */
export function detectableGain(tasks: number, design: Design): number | undefined {
  for (let points = 1; points <= 100; points++) if (tasksToDetect(points / 100, design) <= tasks) return points / 100;
  return undefined;
}

/** The number of tasks that detect `gain` with 80% power. For bets it approximates each one's log wealth as normal. */
export function tasksToDetect(gain: number, { bets, alpha, pairs, mean, disagreement, isExact }: Design): number {
  const chances = differenceChances(gain, Math.min(pairs, MAX_PAIRS), disagreement);
  const xs = chances.map((_, index) => (2 * index) / (chances.length - 1) - 1);
  if (isExact) {
    const square = total(xs.map((x, index) => (x - mean) ** 2 * (chances[index] ?? 0)));
    return tasksToReject({ mean: gain - mean, square, worst: 1 + mean }, alpha, POWER);
  }
  const stakes = bets.mix.map(({ times }) => stakeOf(bets.gain, times, pairs));
  const needs = stakes.map((stake) => {
    const weight = total(bets.mix.map(({ weight }, bet) => (stakes[bet] === stake ? weight : 0)));
    const logs = xs.map((x) => Math.log1p((stake * (x - mean)) / (1 + mean)));
    const moment = (power: number) => total(logs.map((log, index) => log ** power * (chances[index] ?? 0)));
    const growth = moment(1);
    const spread = zOf(1 - POWER) * Math.sqrt(Math.max(0, moment(2) - moment(1) ** 2));
    // The n at which n * growth - sqrt(n) * spread reaches the threshold.
    const root = (spread + Math.sqrt(spread ** 2 - 4 * growth * Math.log(alpha * weight))) / (2 * growth);
    return growth > 0 ? Math.ceil(root ** 2) : Infinity;
  });
  return Math.min(...needs);
}

/** Past this, the tasks' own differences outweigh the noise of their runs. */
const MAX_PAIRS = 8;

/** The chances of each mean difference, from -1 to 1, over so many pairs. Losses get rarer as the gain grows. */
function differenceChances(gain: number, pairs: number, disagreement: number | undefined): number[] {
  const loss =
    disagreement === undefined
      ? (PAIR_VARIANCE / 2) * (1 - gain) ** 3
      : Math.max((disagreement - gain) / 2, (disagreement / 4) * (1 - gain));
  const one = [loss, 1 - gain - 2 * loss, gain + loss];
  let chances = [1];
  for (let pair = 0; pair < pairs; pair++) {
    const before = chances;
    chances = Array.from({ length: before.length + 2 }, (_, sum) =>
      total(one.map((chance, step) => chance * (before[sum - step] ?? 0))),
    );
  }
  return chances;
}
