import * as z from "zod";
import { UnreachedCount } from "../../harness/reach.js";
import { Contract } from "../../record/contract.js";
import { defineStep } from "../../record/method-steps.js";
import { Spend } from "../../record/spend.js";
import { CohortContract } from "../cohort/contract.js";
import { EvalContract } from "../eval/contract.js";
import { Measured, Prediction, ProbeArm } from "./predictions.js";

export const ProbeContract = Contract.extend({
  method: z.literal("probe"),
  question: z.string(),
  /** Every way in which what is asked for could reach the agent. */
  channels: z.array(z.string()),
  /** Each is an evaluation or a cohort of its own, in cells/NAME. */
  arms: z.array(ProbeArm),
  predictions: z.array(Prediction),
});
export type ProbeContract = z.infer<typeof ProbeContract>;

/** What an arm runs. */
export const ArmContract = z.discriminatedUnion("method", [EvalContract, CohortContract]);
export type ArmContract = z.infer<typeof ArmContract>;

export const ArmEnded = defineStep(
  "arm.ended",
  z
    .object({
      name: z.string(),
      spend: Spend,
      measures: z.array(Measured),
      unreached: z.array(UnreachedCount).optional(),
    })
    .describe("what a probe measured of an arm"),
);
