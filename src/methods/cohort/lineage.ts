import type { Harness } from "../../harness/harness.js";
import type { Rule } from "../../harness/rules.js";
import type { Run } from "../../lab/results.js";
import { isEvidence } from "../../record/outcome.js";
import { isCheaper, type Spend } from "../../record/spend.js";
import type { Arm } from "./contract.js";
import type { Pair } from "./decisions.js";

/** All that passes from one generation to the next. Nothing passes between lineages. */
export interface Lineage {
  readonly arm: Arm;
  readonly index: number;
  /** The harness to mutate. Without one, the next generation authors anew. */
  readonly heir: Harness | undefined;
  readonly rules: readonly Rule[];
  readonly pairs: readonly Pair[];
}

export const newLineage = (arm: Arm, index: number): Lineage => ({ arm, index, heir: undefined, rules: [], pairs: [] });

export interface Candidate {
  /** The harness as it would be inherited. Undefined if it was invalid. */
  readonly harness: Harness | undefined;
  readonly run: Run;
  readonly cost: Spend;
  /** Its parent's run on the same task, if it is a mutant. */
  readonly parentRun: Run | undefined;
}

/** The inheritance rule of each arm. */
export function heirOf({ arm, heir }: Lineage, { harness, run, cost, parentRun }: Candidate): Harness | undefined {
  switch (arm) {
    case "fixed":
    case "fresh":
    case "gated-rules":
      return undefined;
    case "ungated":
      return harness;
    case "gated-verbatim": {
      // A parent's run that a fault cut short has no cost to beat.
      const beatsParent = !parentRun || (isEvidence(parentRun.outcome) && isCheaper(cost, parentRun.spend));
      return run.outcome === "green" && beatsParent ? harness : heir;
    }
  }
}
