import * as z from "zod";
import { DocRef } from "../../../spine/blobs.js";
import { Contract } from "../../record/contract.js";
import { IssueSource } from "../../tasks/mining/issues.js";
import { FAULT_KINDS } from "../../tasks/synthesis/fault.js";

export const Candidate = z.object({
  id: z.string(),
  commit: z.string(),
  /** Only in version 1: the function to blank out of the commit. */
  blank: z.object({ path: z.string(), name: z.string(), start: z.number(), end: z.number() }).optional(),
});
export type Candidate = z.infer<typeof Candidate>;

export const MineContract = Contract.extend({
  method: z.literal("mine"),
  repository: z.string(),
  suite: z.string(),
  /** What every task's task.json starts from. */
  template: DocRef,
  /** The commits, newest first. */
  candidates: z.array(Candidate),
  /** How many commits were dropped without being run, by reason. */
  passedOver: z.record(z.string(), z.number()),
  /** The tasks in the suite already, and how many more are wanted. */
  existing: z.number(),
  wanted: z.number(),
  /** The groups that those tasks count as. */
  existingGroups: z.number().optional(),
  /** What to try on the newest commit once the commits are used up. `faults` is a list of `count` of them. */
  synthesis: z
    .object({
      commit: z.string(),
      faults: DocRef,
      count: z.number(),
      kinds: z.array(z.enum(FAULT_KINDS)),
      /** The ids of the combined faults that were tried before. */
      combinations: z.array(z.string()),
    })
    .optional(),
  issues: IssueSource.optional(),
  repeats: z.number(),
  wave: z.number(),
});
export type MineContract = z.infer<typeof MineContract>;

export const MINE_VERSION = 2;
