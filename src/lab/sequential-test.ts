import type { PairedUnit } from "../record/decisions.js";
import { hasTooManyMissing, type Test } from "../record/design.js";
import { bestCase, missingIn, worstCase } from "../record/pair-statistics.js";
import { negated } from "../stats/betting.js";
import { ThresholdTest } from "./threshold-test.js";

/** The sequential test of side b against side a: tests that the gain lies above or below each value that matters. */
export class SequentialTest {
  readonly above: Readonly<Record<"zero" | "minusMargin", ThresholdTest>>;
  readonly below: Readonly<Record<"zero" | "margin" | "gain", ThresholdTest>>;
  /** Each unit's difference, with its missing pairs counted as won. */
  readonly bestDifferences: number[] = [];
  #pairs = 0;
  #missing = 0;

  constructor(private readonly test: Test) {
    const above = (value: number) => new ThresholdTest(value, test, test.early?.above);
    const below = (value: number) => new ThresholdTest(-value, test, test.early?.below);
    this.above = { zero: above(0), minusMargin: above(-test.margin) };
    this.below = { zero: below(0), margin: below(test.margin), gain: below(test.gain) };
  }

  add(unit: PairedUnit): void {
    for (const each of Object.values(this.above)) each.add(worstCase(unit));
    for (const each of Object.values(this.below)) each.add(negated(bestCase(unit)));
    this.bestDifferences.push(bestCase(unit).x);
    this.#pairs += unit.pairs.length;
    this.#missing += missingIn(unit);
  }

  /** Spends what is left of alpha. Call it only when the tasks or the budget have run out. */
  finish(): void {
    for (const each of [...Object.values(this.above), ...Object.values(this.below)]) each.finish();
  }

  get units(): number {
    return this.bestDifferences.length;
  }

  get lacksEvidence(): boolean {
    return this.hasTooManyMissing(this.#pairs);
  }

  /** Whether the pairs without evidence already exceed the allowed share of all `planned` pairs. */
  hasTooManyMissing(planned: number): boolean {
    return hasTooManyMissing({ missing: this.#missing, pairs: planned }, this.test);
  }

  get decision(): "better" | "worse" | "equivalent" | "inconclusive" {
    if (this.lacksEvidence) return "inconclusive";
    if (this.above.zero.rejects) return "better";
    if (this.below.zero.rejects) return "worse";
    return this.above.minusMargin.rejects && this.below.margin.rejects ? "equivalent" : "inconclusive";
  }

  /** How many units in total each decision would need, if the results continued as so far. */
  get unitsTo(): Record<"better" | "worse" | "equivalent", number> {
    return {
      better: this.above.zero.tasksToReject,
      worse: this.below.zero.tasksToReject,
      equivalent: Math.max(this.above.minusMargin.tasksToReject, this.below.margin.tasksToReject),
    };
  }
}
