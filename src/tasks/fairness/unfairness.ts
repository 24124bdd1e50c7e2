import * as z from "zod";
import { defineReasons, quoting, withFacts } from "../../record/reasons.js";

/** Why a prompt cannot be made fair. What follows a colon is particular to the task. */
export const UNFAIRNESS_WORDS = {
  "private-name": quoting((names) => `its tests need a private name that only the reference has: ${names}`),
  "many-names": withFacts({ count: z.number() }, ({ count }) => `its tests need too many new names: ${count}`),
  "exact-output": withFacts(
    { count: z.number() },
    ({ count }) => `its tests need too much exact output: ${count} characters`,
  ),
};
export const UNFAIRNESS = defineReasons(UNFAIRNESS_WORDS);
export type Unfairness = z.infer<typeof UNFAIRNESS.schema>;
