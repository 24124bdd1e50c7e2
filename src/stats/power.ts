import { type Bets, PAIR_VARIANCE, stakeOf } from "./betting.js";
import { zOf } from "./paired.js";
import { total } from "./sums.js";

/** What a betting test can detect, for planning. It assumes tasks about as noisy as PAIR_VARIANCE says. */

const POWER = 0.8;

interface Design {
  readonly bets: Bets;
  readonly alpha: number;
  /** The pairs of runs on each task. */
  readonly pairs: number;
  /** The mean under the null hypothesis: 0, or less for a test of "no worse". */
  readonly mean: number;
}

/**
 * The smallest gain, in whole percentage points, that `tasks` tasks detect with 80% power. Undefined if even winning
 * every task is not enough.
 */
export function detectableGain(tasks: number, design: Design): number | undefined {
  for (let points = 1; points <= 100; points++) if (tasksToDetect(points / 100, design) <= tasks) return points / 100;
  return undefined;
}

/** The number of tasks that detect `gain` with 80% power, by a normal approximation to each bet's log wealth. */
export function tasksToDetect(gain: number, { bets, alpha, pairs, mean }: Design): number {
  const chances = differenceChances(gain, Math.min(pairs, MAX_PAIRS));
  const stakes = bets.mix.map(({ times }) => stakeOf(bets.gain, times, pairs));
  const needs = stakes.map((stake) => {
    const weight = total(bets.mix.map(({ weight }, bet) => (stakes[bet] === stake ? weight : 0)));
    const logs = chances
      .map((_, index) => (2 * index) / (chances.length - 1) - 1)
      .map((x) => Math.log1p((stake * (x - mean)) / (1 + mean)));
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
function differenceChances(gain: number, pairs: number): number[] {
  const loss = (PAIR_VARIANCE / 2) * (1 - gain) ** 3;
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
