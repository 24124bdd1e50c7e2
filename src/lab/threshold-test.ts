import { cumulativeStdNormalProbability } from "simple-statistics";
import type { Test } from "../record/design.js";
import { type Difference, Wealth } from "../stats/betting.js";
import { gaffkeP } from "../stats/gaffke.js";
import { zOf } from "../stats/paired.js";
import { tasksToReject } from "../stats/power.js";
import { mean, total } from "../stats/sums.js";

/**
 * The test of "the mean difference is at most `threshold`". Bets may reject it after any task, with the share `early` of
 * alpha. Gaffke's test has the rest, once, after the last task.
 */
export class ThresholdTest {
  readonly wealth: Wealth;
  readonly #xs: number[] = [];
  #isRejectedAtEnd = false;

  constructor(
    private readonly threshold: number,
    private readonly test: Test,
    private readonly early = 1,
  ) {
    this.wealth = new Wealth(threshold, test);
  }

  add(difference: Difference): void {
    this.wealth.add(difference);
    this.#xs.push(difference.x);
  }

  /** Call it once, and only if the number of tasks was not chosen by their results. */
  finish(): void {
    this.#isRejectedAtEnd = this.#rejectsAtEnd(this.#xs);
  }

  get rejects(): boolean {
    return this.#isRejectedAtEnd || this.wealth.rejects(this.test.alpha * this.early);
  }

  /** Whether it would reject if every task to come were won outright. */
  couldReject(remaining: readonly { pairs: number }[]): boolean {
    return this.couldRejectEarly(remaining) || this.#rejectsAtEnd([...this.#xs, ...remaining.map(() => 1)]);
  }

  couldRejectEarly(remaining: readonly { pairs: number }[]): boolean {
    return this.wealth.couldReject(this.test.alpha * this.early, remaining);
  }

  /** Roughly, the chance that it rejects after `remaining` more tasks, if their mean is `gain`. */
  chanceToReject(remaining: number, gain: number): number {
    const centred = [...this.#xs, 1, -1].map((x) => x - this.threshold);
    const square = mean(centred.map((x) => x * x));
    const needed = zOf(this.test.alpha) * Math.sqrt(square * (centred.length + remaining));
    const expected = total(centred) + remaining * (gain - this.threshold);
    return cumulativeStdNormalProbability((expected - needed) / Math.sqrt(square * remaining));
  }

  /** The total number of tasks with which it would reject, if results continue as so far. Infinity if no number is enough. */
  get tasksToReject(): number {
    const byBets = this.wealth.tasksToReject(this.test.alpha * this.early);
    if (this.early === 1) return byBets;
    const centred = this.#xs.map((x) => x - this.threshold);
    const moments = { mean: mean(centred), square: mean(centred.map((x) => x * x)), worst: 1 + this.threshold };
    const atEnd = tasksToReject(moments, this.test.alpha * (1 - this.early), 0.5);
    return Math.min(byBets, Math.max(this.#xs.length + 1, atEnd));
  }

  #rejectsAtEnd(xs: readonly number[]): boolean {
    return this.early < 1 && gaffkeP(xs, this.threshold) <= this.test.alpha * (1 - this.early);
  }
}
