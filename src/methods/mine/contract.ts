import * as z from "zod";
import { DocRef } from "../../../spine/blobs.js";
import { Contract } from "../../record/contract.js";

export const Candidate = z.object({
  id: z.string(),
  commit: z.string(),
  blank: z.object({ path: z.string(), name: z.string(), start: z.number(), end: z.number() }).optional(),
});
export type Candidate = z.infer<typeof Candidate>;

export const MineContract = Contract.extend({
  method: z.literal("mine"),
  repository: z.string(),
  suite: z.string(),
  /** What every task's task.json starts from. */
  template: DocRef,
  /** Newest first. One that names a function is blanked out of its commit. */
  candidates: z.array(Candidate),
  /** How many commits were dropped without being run, by reason. */
  passedOver: z.record(z.string(), z.number()),
  /** The tasks in the suite already, and how many more are wanted. */
  existing: z.number(),
  wanted: z.number(),
  repeats: z.number(),
  wave: z.number(),
});
export type MineContract = z.infer<typeof MineContract>;
