import { PASS_SETTINGS } from "../../experiment/pass-settings.js";
import { AGENT_SETTINGS, LIMIT_SETTINGS, SANDBOX_SETTINGS } from "../../experiment/settings.js";
import { flagsOf } from "../../settings/arguments.js";
import type { Command } from "../../settings/command.js";
import { SliceFlags } from "../../tasks/slice.js";
import type { CommandHost } from "../define.js";
import { sliceFrom, suiteSettingsFrom } from "../shared/settings.js";
import { RewriteFlags } from "./flags.js";

const { maxUsd, maxTokens } = LIMIT_SETTINGS;

export const rewriteCommand: Command<CommandHost> = {
  synopsis: "tasks rewrite <suite>",
  describe: "state in each prompt what the hidden tests need, and set aside the tasks where that cannot be done",
  settings: {
    ...RewriteFlags.shape,
    ...SliceFlags.shape,
    ...AGENT_SETTINGS,
    maxUsd,
    maxTokens,
    sandbox: SANDBOX_SETTINGS.sandbox,
    ...PASS_SETTINGS,
  },
  examples: ["ralph tasks rewrite ../suite"],
  async run(argv, host) {
    const { draftRewrite } = await import("./draft.js");
    await host.start(draftRewrite(flagsOf(RewriteFlags, argv), sliceFrom(argv), suiteSettingsFrom(argv)));
  },
};
