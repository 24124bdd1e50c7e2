import { compareByGaffke } from "../../record/gaffke-comparison.js";
import { isEvidence, type Outcome } from "../../record/outcome.js";
import { rounded } from "../../record/pair-statistics.js";
import { mean } from "../../stats/sums.js";
import type { Arm } from "./contract.js";

/** The chance of any false finding, over all the pairs of arms and both directions. */
const ALPHA = 0.05;

interface LateOutcomes {
  readonly arm: Arm;
  /** Each lineage's outcomes in the late half. */
  readonly lineages: readonly (readonly Outcome[])[];
}

/**
 * Tests each pair of arms on their late green rates. The unit is a lineage, as its generations depend on each other.
 * Lineage N of one arm is paired with lineage N of the other, which met the same tasks. Null if there is only one arm.
 */
export function testArms(arms: readonly LateOutcomes[]) {
  const pairs = arms.flatMap((a, index) => arms.slice(index + 1).map((b) => ({ a, b })));
  if (pairs.length === 0) return null;
  const tail = ALPHA / (2 * pairs.length);
  return {
    unit: "lineage",
    alpha: ALPHA,
    /** With fewer, even an arm that wins in every lineage is not shown to be better. */
    lineagesNeeded: Math.ceil(-Math.log2(tail)),
    contrasts: pairs.map(({ a, b }) => {
      const differences = (missing: number) => differencesOf(a, b, missing);
      const { p, ...tested } = compareByGaffke(differences(-1), differences(1), tail);
      return {
        a: a.arm,
        b: b.arm,
        gain: rounded(mean(differences(0))),
        ...tested,
        p: Math.min(1, 2 * pairs.length * p),
      };
    }),
  };
}

/** For each lineage, b's rate less a's. A generation in which either run gave no evidence counts as `missing`. */
const differencesOf = (a: LateOutcomes, b: LateOutcomes, missing: number): number[] =>
  a.lineages.map((outcomes, lineage) =>
    mean(
      outcomes.map((ofA, generation) => {
        const ofB = b.lineages[lineage]?.[generation];
        return ofB && isEvidence(ofA) && isEvidence(ofB) ? Number(ofB === "green") - Number(ofA === "green") : missing;
      }),
    ),
  );
