import * as z from "zod";
import { Contract } from "../../record/contract.js";
import { total } from "../../stats/sums.js";

export const ARMS = ["fixed", "fresh", "ungated", "gated-verbatim", "gated-rules"] as const;
export type Arm = (typeof ARMS)[number];

export const CohortContract = Contract.extend({
  method: z.literal("cohort"),
  arms: z.array(z.enum(ARMS)),
  lineages: z.number(),
  generations: z.number(),
  revision: z.boolean(),
  inherit: z.enum(["executed", "authored"]),
  onAllRed: z.enum(["warn", "stop"]),
  /** Relative to the experiment's folder. Null is the bundled catalog. */
  catalog: z.string().nullable(),
  predictions: z.array(z.string()),
});
export type CohortContract = z.infer<typeof CohortContract>;

/** The most runs that a cohort makes, with its contrasts. */
export function cohortRuns({ arms, lineages, generations }: CohortContract): number {
  const contrasts = {
    fixed: 0,
    fresh: 0,
    ungated: generations - 1,
    "gated-verbatim": generations - 1,
    "gated-rules": generations,
  };
  return lineages * total(arms.map((arm) => generations + contrasts[arm]));
}
