import * as z from "zod";
import { isExperiment } from "../../experiment/folder.js";
import { InputError } from "../../input/error.js";
import { isFolder, listFolder } from "../../input/files.js";
import { DATA_FILE } from "../../input/records.js";
import { type Arguments, flagsOf, refuseFlags } from "../../settings/arguments.js";
import type { Command } from "../../settings/command.js";
import { SliceFlags } from "../../tasks/slice.js";
import type { CommandHost } from "../define.js";
import { SUITE_SETTINGS_BUT_HARNESS, SUITES, sliceFrom, suiteSettingsFrom } from "../shared/settings.js";
import { describeOutside } from "./recorded-text.js";
import { CompareFlags } from "./settings.js";

const Source = z
  .object({
    tasks: SUITES,
    results: z
      .string()
      .min(1)
      .describe("recorded results, in place of --tasks; A and B name two of its columns or systems"),
  })
  .partial();

const WithoutRuns = CompareFlags.pick({ a: true, b: true, alpha: true, margin: true, metric: true });

export const compareCommand: Command<CommandHost> = {
  synopsis: "compare [a] [b]",
  describe: "is B better than A? Two harnesses, models, agents, finished evals or other tools' results",
  settings: { ...CompareFlags.shape, ...Source.shape, ...SliceFlags.shape, ...SUITE_SETTINGS_BUT_HARNESS },
  section: "Testing and improving a harness",
  rank: 4,
  examples: [
    "ralph compare HEAD . --tasks ../suite --max-usd 20",
    "ralph compare --tasks ../suite --reasoning-effort low --reasoning-effort-b high",
    "ralph compare before after --results results.csv",
  ],
  async run(argv, host) {
    const { results, tasks } = flagsOf(Source, argv);
    if (tasks !== undefined && results === undefined) {
      const { draftComparison } = await import("./draft.js");
      return host.start(draftComparison(flagsOf(CompareFlags, argv), suiteSettingsFrom(argv), sliceFrom(argv)));
    }
    const { a, b, ...test } = flagsOf(WithoutRuns, argv);
    if (results !== undefined && tasks === undefined) {
      if (a === undefined || b === undefined)
        throw new InputError("Name the two columns to compare: ralph compare A B --results FILE.");
      takeOnly(argv, ["results", "metric"], "--results, which runs nothing. It takes --alpha, --margin and --json");
      const { summary, lines } = await (await import("./recorded.js")).compareWithin(results, [a, b], test);
      return host.show(summary, lines);
    }
    if (tasks === undefined && a !== undefined && b !== undefined && [a, b].every(isOutside)) {
      takeOnly(
        argv,
        ["metric"],
        "other tools' results, as nothing is run. They take --alpha, --margin, --metric and --json",
      );
      const summary = await (await import("./outside.js")).compareFiles([a, b], test);
      return host.show(summary, describeOutside(summary));
    }
    if (tasks !== undefined || a === undefined || b === undefined || ![a, b].some(isExperiment))
      throw new InputError(
        "Give either --tasks SUITE, to run two harnesses, or --results FILE, to compare two of its columns, or the folders of two finished evals, or two files of another tool's results.",
      );
    takeOnly(argv, ["metric"], "two evals, as nothing is run. They take --alpha, --margin, --metric and --json");
    const { compareEvals } = await import("./evals.js");
    const { describeEvals } = await import("./evals-text.js");
    const summary = compareEvals([a, b], test, host.methods);
    host.show(summary, describeEvals(summary));
  },
};

/** A harness is a folder too, and is left to the message that asks for --tasks. */
const isOutside = (path: string): boolean =>
  isFolder(path)
    ? !isExperiment(path) && listFolder(path).some((file) => /(^|\/)(result|report)\.json$/.test(file))
    : /\.eval$/i.test(path) || DATA_FILE.test(path);

/** Refuses the flags of a comparison that runs something. */
function takeOnly(argv: Arguments, own: readonly string[], mode: string): void {
  const taken = ["_", "$0", "a", "b", "json", "alpha", "margin", ...own];
  refuseFlags(
    argv,
    Object.keys(argv).filter((key) => !taken.includes(key)),
    mode,
  );
}
