import * as z from "zod";
import { PASS_SETTINGS } from "../../experiment/pass-settings.js";
import { LIMIT_SETTINGS, SANDBOX_SETTINGS, SEED_SETTING } from "../../experiment/settings.js";
import { flagsOf } from "../../settings/arguments.js";
import type { Command } from "../../settings/command.js";
import { SliceFlags } from "../../tasks/slice.js";
import type { CommandHost } from "../define.js";
import { REPEATS, SUITE, sliceFrom, suiteSettingsFrom } from "../shared/settings.js";

const CheckFlags = z.object({ suite: SUITE, repeats: REPEATS });

export const checkCommand: Command<CommandHost> = {
  synopsis: "tasks check <suite>",
  describe: "check that each task is red untouched, green with its reference, and not flaky",
  settings: {
    ...CheckFlags.shape,
    ...SliceFlags.shape,
    judgeTimeout: LIMIT_SETTINGS.judgeTimeout,
    ...SANDBOX_SETTINGS,
    ...SEED_SETTING,
    ...PASS_SETTINGS,
  },
  examples: ["ralph tasks check house-rules"],
  async run(argv, host) {
    const { suite, repeats } = flagsOf(CheckFlags, argv);
    const { draftCheck } = await import("./draft.js");
    await host.start(draftCheck(suite, sliceFrom(argv), repeats, suiteSettingsFrom(argv)));
  },
};
