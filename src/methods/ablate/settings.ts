import * as z from "zod";
import { PASS_SETTINGS } from "../../experiment/pass-settings.js";
import { without } from "../../settings/groups.js";
import { HARNESS_NAME, SUITES } from "../shared/settings.js";
import { TestSettings } from "../shared/test-settings.js";

export const AblateFlags = z.object({
  ...without(TestSettings.shape, "gain"),
  harness: HARNESS_NAME.optional(),
  tasks: SUITES,
  trials: z.int().min(2).max(1000).default(6).describe("runs of each task, each with another half of the parts"),
  holdout: z
    .number()
    .min(0)
    .max(0.9)
    .optional()
    .describe(
      "the share of tasks that is kept to test the trimmed harness (default: none of under 50 tasks, else all but 40, up to half)",
    ),
  out: PASS_SETTINGS.out,
});
export type AblateFlags = z.infer<typeof AblateFlags>;
