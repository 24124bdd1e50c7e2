import * as z from "zod";
import { Verdict } from "../../shell/verdict.js";
import { Mark } from "./checks.js";
import { Outcome } from "./outcome.js";
import { Spend } from "./spend.js";

/** What a comparison needs of a run that another experiment made. */
export const StoredRun = z.object({
  task: z.string(),
  trial: z.number(),
  outcome: Outcome,
  last: z.object({ verdict: Verdict }).optional(),
  checks: z.array(Mark.omit({ output: true })).default([]),
  spend: Spend,
  seconds: z.number(),
});
export type StoredRun = z.infer<typeof StoredRun>;

/** The runs of A that were taken from an earlier experiment. */
export const Reused = z.object({
  /** The source's folder, as the user named it. */
  label: z.string(),
  head: z.string(),
  /** By role: the model that answered in these runs. */
  served: z.record(z.string(), z.string()),
  /** `task` is the id in this comparison, and `from` the run's place in the source. */
  runs: z.array(StoredRun.extend({ from: z.string() })),
});
export type Reused = z.infer<typeof Reused>;
