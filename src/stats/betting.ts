import { fewestTasks, highestRejected } from "./bisection.js";

/**
 * Tests by betting, which stay valid whenever they are stopped. They assume only that the differences lie in [-1, 1]
 * and come from tasks drawn independently. So each task may be bet on once: a second bet on it is no new draw.
 */

/** One task's mean difference. `pairs`, the pairs of runs on a task, sizes the stake, and must not depend on the task. */
export interface Difference {
  readonly x: number;
  readonly pairs: number;
}

/** The starting wealth is split among several sizes of bet, each `times` the one that best finds a gain of `gain`. */
export interface Bets {
  readonly gain: number;
  readonly mix: readonly { readonly times: number; readonly weight: number }[];
}

/**
 * Most of the weight is on the bet that is best for `gain`. The large bet rejects after six outright wins, and the
 * small ones narrow a long run's interval.
 */
export const betsFor = (gain: number): Bets => ({
  gain,
  mix: [
    { times: 1, weight: 0.72 },
    { times: 100, weight: 0.2 },
    { times: 0.5, weight: 0.06 },
    { times: 0.15, weight: 0.02 },
  ],
});

/** One lost task then costs nine tenths of the wealth, and never all of it. */
const MAX_STAKE = 0.9;

/** The variance of one pair's difference where task difficulty is normal in logit with sd 1.5. */
export const PAIR_VARIANCE = 0.35;

export const stakeOf = (gain: number, times: number, pairs: number): number =>
  Math.min(MAX_STAKE, times * Math.min(MAX_STAKE, (gain * pairs) / PAIR_VARIANCE));

/**
 * The wealth of a gambler who bets against the null hypothesis "the mean difference is at most `mean`". Under that
 * hypothesis it ever reaches 1/alpha with probability at most alpha (Ville's inequality).
 */
export class Wealth {
  readonly #logs: number[];
  #tasks = 0;
  #peak = 1;

  constructor(
    private readonly mean: number,
    private readonly bets: Bets,
    differences: readonly Difference[] = [],
  ) {
    this.#logs = bets.mix.map(() => 0);
    for (const difference of differences) this.add(difference);
  }

  add(difference: Difference): void {
    this.#growth(difference).forEach((growth, bet) => {
      this.#logs[bet] = (this.#logs[bet] ?? 0) + growth;
    });
    this.#tasks += 1;
    this.#peak = Math.max(this.#peak, this.value);
  }

  get value(): number {
    return this.#mixed(this.#logs);
  }

  rejects(alpha: number): boolean {
    return this.#peak >= 1 / alpha;
  }

  /** Whether it would reject if every task to come were won outright. */
  couldReject(alpha: number, remaining: readonly { pairs: number }[]): boolean {
    let logs = this.#logs;
    for (const { pairs } of remaining) {
      if (this.#mixed(logs) >= 1 / alpha) break;
      const growth = this.#growth({ x: 1, pairs });
      logs = logs.map((log, bet) => log + (growth[bet] ?? 0));
    }
    return this.rejects(alpha) || this.#mixed(logs) >= 1 / alpha;
  }

  /** The total number of tasks needed to reject, if results continue as so far. Infinity if no number is enough. */
  tasksToReject(alpha: number): number {
    const at = (tasks: number) => this.#mixed(this.#logs.map((log) => (log * tasks) / this.#tasks));
    if (!this.#logs.some((log) => log > 1e-9)) return Infinity;
    return fewestTasks(this.#tasks, (tasks) => at(tasks) >= 1 / alpha);
  }

  #growth({ x, pairs }: Difference): number[] {
    const odds = (x - this.mean) / (1 + this.mean);
    return this.bets.mix.map(({ times }) => Math.log1p(stakeOf(this.bets.gain, times, pairs) * odds));
  }

  #mixed(logs: readonly number[]): number {
    return this.bets.mix.reduce((total, { weight }, bet) => total + weight * Math.exp(logs[bet] ?? 0), 0);
  }
}

export const negated = ({ x, pairs }: Difference): Difference => ({ x: -x, pairs });

/** The highest mean that was ever rejected: it is above the true one with probability at most alpha. */
export function lowerBound(differences: readonly Difference[], bets: Bets, alpha: number): number {
  return highestRejected((mean) => new Wealth(mean, bets, differences).rejects(alpha));
}

export const upperBound = (differences: readonly Difference[], bets: Bets, alpha: number): number =>
  -lowerBound(differences.map(negated), bets, alpha);
