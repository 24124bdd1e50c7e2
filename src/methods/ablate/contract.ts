import * as z from "zod";
import { Part } from "../../harness/parts.js";
import { Contract } from "../../record/contract.js";
import { Estimate, Holdout } from "../../record/design.js";
import { Outcome } from "../../record/outcome.js";
import { Spend } from "../../record/spend.js";

export const AblateContract = Contract.extend({
  method: z.literal("ablate"),
  parts: z.array(Part),
  /** Runs of each train task. */
  trials: z.number(),
  /** The parts are measured on its train tasks, and the trimmed harness is tested on its validation tasks. */
  holdout: Holdout,
  /** The share of alpha for the parts' costs. The rest is for their gains. */
  costShare: z.number(),
  /** The least extra cost, as a fraction, for which a part is said to cost. */
  leastCost: z.number(),
  estimate: Estimate,
});
export type AblateContract = z.infer<typeof AblateContract>;

/** One unit's runs. `has` holds a 1 or a 0 for each part. */
export const UnitAblated = z.object({
  kind: z.literal("ablated"),
  unit: z.string(),
  runs: z.array(
    z.object({
      task: z.string(),
      has: z.string(),
      outcome: Outcome,
      value: z.number(),
      /** The metric is a check, and it gave no result. */
      isUnmarked: z.literal(true).optional(),
      spend: Spend,
    }),
  ),
});
export type UnitAblated = z.infer<typeof UnitAblated>;

const Interval = z.tuple([z.number(), z.number()]);

export const PartResult = z.object({
  gain: z.number(),
  interval: Interval,
  /** Null where no model call was metered. */
  costRatio: z.number().nullable(),
  costInterval: Interval.nullable(),
  verdict: z.enum(["helps", "hurts", "costs", "unclear"]),
  /** The trimmed harness leaves it out. */
  removed: z.boolean(),
});
export type PartResult = z.infer<typeof PartResult>;

/** A result for each part, in the contract's order. */
export const PartsMeasured = z.object({ kind: z.literal("parts"), parts: z.array(PartResult) });

export const ABLATE_PLACE = "ablate";
