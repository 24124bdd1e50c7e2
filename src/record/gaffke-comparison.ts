import { gaffkeLowerBound, gaffkeP } from "../stats/gaffke.js";
import { type Interval, rounded } from "./pair-statistics.js";

/**
 * Gaffke's test in each direction, for a number of independent units that was fixed beforehand. The null hypotheses are
 * that the mean difference is at most zero, and at least zero. Each is wrongly rejected with a chance of at most `tail`.
 * `worst` counts each missing result against side b, and `best` for it.
 */
export function compareByGaffke(worst: readonly number[], best: readonly number[], tail: number) {
  const losses = best.map((x) => -x);
  const [above, below] = [gaffkeP(worst), gaffkeP(losses)];
  const interval: Interval = [rounded(gaffkeLowerBound(worst, tail)), rounded(-gaffkeLowerBound(losses, tail))];
  return {
    decision: above <= tail ? "better" : below <= tail ? "worse" : "inconclusive",
    interval,
    /** One-sided, in the direction that the results favour. */
    p: Number(Math.min(above, below).toPrecision(6)),
  } as const;
}
