import * as z from "zod";
import { PASS_SETTINGS } from "../../experiment/pass-settings.js";
import { flagsOf } from "../../settings/arguments.js";
import type { Command } from "../../settings/command.js";
import { without } from "../../settings/groups.js";
import { SliceFlags } from "../../tasks/slice.js";
import type { CommandHost } from "../define.js";
import { HARNESS_NAME, SUITE_SETTINGS_BUT_HARNESS, SUITES, sliceFrom, suiteSettingsFrom } from "../shared/settings.js";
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

export const ablateCommand: Command<CommandHost> = {
  synopsis: "ablate [harness]",
  describe: "which parts of a harness earn their tokens?",
  settings: { ...AblateFlags.shape, ...SliceFlags.shape, ...SUITE_SETTINGS_BUT_HARNESS },
  rank: 4.5,
  examples: ["ralph ablate --tasks ../suite --max-usd 20", "ralph ablate AGENTS.md --tasks ../suite --dry-run"],
  async run(argv, host) {
    const { draftAblation } = await import("./draft.js");
    await host.start(draftAblation(flagsOf(AblateFlags, argv), sliceFrom(argv), suiteSettingsFrom(argv)));
  },
};
