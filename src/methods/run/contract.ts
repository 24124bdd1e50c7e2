import * as z from "zod";
import { Contract } from "../../record/contract.js";

export const RunContract = Contract.extend({
  method: z.literal("run"),
  repository: z.string(),
  withheld: z.array(z.string()),
  writeTests: z.boolean().optional(),
  learn: z.boolean().optional(),
  /** Parts of the names of the failing tests that must pass, or of those that may go on failing. */
  fix: z.array(z.string()).optional(),
  excuse: z.array(z.string()).optional(),
});
export type RunContract = z.infer<typeof RunContract>;

export const RUN_PLACE = "run";
