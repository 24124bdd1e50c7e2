import * as z from "zod";
import { DocRef } from "../../../spine/blobs.js";
import { Contract } from "../../record/contract.js";
import { Estimate, Origin, Reuse, Test, Unit } from "../../record/design.js";

export const CompareContract = Contract.extend({
  method: z.literal("compare"),
  /** B. The harness is A. */
  challenger: DocRef,
  origins: z.object({ a: Origin, b: Origin }),
  /** In the order of their visits. */
  units: z.array(Unit),
  /** The tasks that a champion was trained on, or that its experiment still keeps sealed. */
  leftOut: z.number(),
  trials: z.number(),
  test: Test,
  /** A hopeless comparison goes on if "worse" or "equivalent" looks this many units away. Null never gives up. */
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
