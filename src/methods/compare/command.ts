import * as z from "zod";
import { InputError } from "../../input/error.js";
import { flagsOf, refuseFlags } from "../../settings/arguments.js";
import type { Command } from "../../settings/command.js";
import type { CommandHost } from "../define.js";
import { SUITE, SUITE_SETTINGS_BUT_HARNESS, suiteSettingsFrom } from "../shared/settings.js";
import { describeRecorded } from "./report.js";
import { CompareFlags } from "./settings.js";

const Source = z
  .object({
    tasks: SUITE,
    results: z
      .string()
      .min(1)
      .describe("a CSV of recorded results, in place of --tasks; A and B name two of its columns"),
  })
  .partial();

const OF_RESULTS = ["_", "$0", "a", "b", "results", "json", "alpha", "margin"];

export const compareCommand: Command<CommandHost> = {
  synopsis: "compare <a> <b>",
  describe: "is harness B better than A?",
  settings: { ...CompareFlags.shape, ...Source.shape, ...SUITE_SETTINGS_BUT_HARNESS },
  rank: 4,
  examples: ["ralph compare HEAD . --tasks ../suite --max-usd 20", "ralph compare before after --results results.csv"],
  async run(argv, host) {
    const { results, tasks } = flagsOf(Source, argv);
    if ((results === undefined) === (tasks === undefined))
      throw new InputError(
        "Give either --tasks SUITE, to run two harnesses, or --results FILE, to compare two of its columns.",
      );
    if (results === undefined) {
      const { draftComparison } = await import("./draft.js");
      return host.start(draftComparison(flagsOf(CompareFlags, argv), suiteSettingsFrom(argv)));
    }
    const { a, b, ...test } = flagsOf(CompareFlags.pick({ a: true, b: true, alpha: true, margin: true }), argv);
    const others = Object.keys(argv).filter((key) => !OF_RESULTS.includes(key));
    refuseFlags(argv, others, "--results, which runs nothing. It takes --alpha, --margin and --json");
    const { compareRecorded } = await import("./recorded.js");
    const summary = compareRecorded(results, [a, b], test);
    host.show(summary, describeRecorded(summary));
  },
};
