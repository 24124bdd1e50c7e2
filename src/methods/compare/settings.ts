import * as z from "zod";
import { PASS_SETTINGS } from "../../experiment/pass-settings.js";
import { SideBFlags } from "../../experiment/side-b.js";
import { HARNESS_NAME, SUITES } from "../shared/settings.js";
import { MAX_UNITS_FOR_EXACT, TestSettings } from "../shared/test-settings.js";

export const CompareFlags = TestSettings.extend({
  ...SideBFlags.shape,
  a: HARNESS_NAME.optional().describe(
    `${HARNESS_NAME.description}; or a finished eval (default: this repository's own instructions)`,
  ),
  b: HARNESS_NAME.optional().describe("the same for B (default: A's harness, with a flag such as --model-b)"),
  tasks: SUITES,
  maxTasks: z
    .int()
    .min(1)
    .optional()
    .describe("use only the first so many tasks of the shuffled order; a group counts as one"),
  reuse: z
    .string()
    .min(1)
    .optional()
    .describe("take A's runs from this earlier comparison or eval, and run only what it lacks"),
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
