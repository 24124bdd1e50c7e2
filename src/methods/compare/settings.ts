import * as z from "zod";
import { PASS_SETTINGS } from "../../experiment/pass-settings.js";
import { HARNESS_NAME, SUITE } from "../shared/settings.js";
import { MAX_UNITS_FOR_EXACT, TestSettings } from "../shared/test-settings.js";

export const CompareFlags = TestSettings.extend({
  a: HARNESS_NAME,
  b: HARNESS_NAME,
  tasks: SUITE,
  trials: z.int().min(1).max(100).default(1).describe("pairs of runs on each task"),
  goal: z
    .enum(["better", "cheaper"])
    .default("better")
    .describe("`cheaper` runs every task, and asks whether B costs less"),
  gate: z
    .enum(["exact", "betting"])
    .optional()
    .describe(`the test (default: \`exact\`, and \`betting\` on over ${MAX_UNITS_FOR_EXACT} tasks)`),
  keepGoing: z.boolean().default(false).describe("do not stop when a gain looks hopeless"),
  out: PASS_SETTINGS.out,
});
