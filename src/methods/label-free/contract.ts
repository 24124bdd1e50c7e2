import * as z from "zod";
import { Contract } from "../../record/contract.js";
import { Origin, Test, Unit } from "../../record/design.js";

export const LabelFreeContract = Contract.extend({
  method: z.literal("label-free"),
  origin: Origin,
  /** The stream, as the ids of each batch's tasks. */
  batches: z.array(z.array(z.string())),
  branches: z.number(),
  rounds: z.number(),
  /** The most samples for the best-of-N control, which is only reported. */
  maxSamples: z.number(),
  /** The longest agent.js, in characters. */
  maxProgram: z.number(),
  /**
   * Set in a matrix cell. The stream stops early enough to leave budget for these sealed tasks, on which the last
   * commit is compared with the starting harness.
   */
  closing: z.object({ units: z.array(Unit), trials: z.number(), test: Test }).optional(),
});
export type LabelFreeContract = z.infer<typeof LabelFreeContract>;
