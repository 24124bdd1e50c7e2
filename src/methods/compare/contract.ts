import * as z from "zod";
import { DocRef } from "../../../spine/blobs.js";
import { Contract } from "../../record/contract.js";
import { Estimate, Origin, Reuse, Test, Unit } from "../../record/design.js";

export const CompareContract = Contract.extend({
  method: z.literal("compare"),
  /** Harness B. The contract's `harness` is A. */
  challenger: DocRef,
  origins: z.object({ a: Origin, b: Origin }),
  /** In the order in which they are run. */
  units: z.array(Unit),
  /** How many tasks are left out because a champion was trained on them, or its experiment still keeps them sealed. */
  leftOut: z.number(),
  /** How many units --max-tasks left out. */
  beyondMax: z.number().optional(),
  trials: z.number(),
  test: Test,
  /** Left out, it is "better". */
  goal: z.enum(["better", "cheaper"]).optional(),
  /**
   * When a gain has become unlikely, the comparison still continues if "worse" or "equivalent" is expected within this
   * many units. Null means that it never stops early for this.
   */
  patience: z.object({ worse: z.number(), equivalent: z.number() }).nullable(),
  estimate: Estimate,
  reuse: Reuse,
});
export type CompareContract = z.infer<typeof CompareContract>;

export const Compared = z.object({
  kind: z.literal("comparison"),
  decision: z.enum(["better", "worse", "equivalent", "inconclusive"]),
  stopped: z.enum(["clear", "hopeless", "no-evidence", "out-of-tasks"]),
  unitsNeeded: z.number().nullable(),
});
