import type { PairedUnit } from "../record/decisions.js";
import type { Test } from "../record/design.js";
import { bestCase, missingIn, worstCase } from "../record/pair-statistics.js";
import { negated, Wealth } from "../stats/betting.js";

/**
 * The sequential test of side b against side a. Each `Wealth` is a betting test that the gain lies above or below one
 * value.
 */
export class SequentialTest {
  readonly above: Readonly<Record<"zero" | "minusMargin", Wealth>>;
  readonly below: Readonly<Record<"zero" | "margin" | "gain", Wealth>>;
  units = 0;
  #pairs = 0;
  #missing = 0;

  constructor(private readonly test: Test) {
    const from = (mean: number) => new Wealth(mean, test);
    this.above = { zero: from(0), minusMargin: from(-test.margin) };
    this.below = { zero: from(0), margin: from(-test.margin), gain: from(-test.gain) };
  }

  add(unit: PairedUnit): void {
    for (const wealth of Object.values(this.above)) wealth.add(worstCase(unit));
    for (const wealth of Object.values(this.below)) wealth.add(negated(bestCase(unit)));
    this.units += 1;
    this.#pairs += unit.pairs.length;
    this.#missing += missingIn(unit);
  }

  get lacksEvidence(): boolean {
    return this.#missing > this.test.maxMissing * this.#pairs;
  }

  /** Whether the pairs without evidence already exceed the allowed share of all `planned` pairs. */
  hasTooManyMissing(planned: number): boolean {
    return this.#missing > this.test.maxMissing * planned;
  }

  get decision(): "better" | "worse" | "equivalent" | "inconclusive" {
    const { alpha } = this.test;
    if (this.lacksEvidence) return "inconclusive";
    if (this.above.zero.rejects(alpha)) return "better";
    if (this.below.zero.rejects(alpha)) return "worse";
    return this.above.minusMargin.rejects(alpha) && this.below.margin.rejects(alpha) ? "equivalent" : "inconclusive";
  }

  /** How many units in total each decision would need, if the results continued as so far. */
  get unitsTo(): Record<"better" | "worse" | "equivalent", number> {
    const to = (wealth: Wealth) => wealth.tasksToReject(this.test.alpha);
    return {
      better: to(this.above.zero),
      worse: to(this.below.zero),
      equivalent: Math.max(to(this.above.minusMargin), to(this.below.margin)),
    };
  }
}

export const finiteOrNull = (value: number): number | null => (Number.isFinite(value) ? value : null);
