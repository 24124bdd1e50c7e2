import * as z from "zod";
import { PASS_SETTINGS } from "../../experiment/pass-settings.js";
import { readProject, suiteSettings, withoutAgent } from "../../experiment/project-file.js";
import { Settings } from "../../experiment/settings.js";
import { InputError } from "../../input/error.js";
import { orBundled } from "../../input/files.js";
import { flagsOf } from "../../settings/arguments.js";
import type { Command } from "../../settings/command.js";
import { SliceFlags } from "../../tasks/slice.js";
import type { CommandHost } from "../define.js";
import { HARNESS_NAME, SUITE, SUITE_SETTINGS_BUT_HARNESS, sliceFrom } from "../shared/settings.js";

const MethodFlags = z.object({
  file: z.string().min(1).describe("a JavaScript module whose default export is the method"),
  tasks: SUITE,
  harness: z
    .array(z.string().min(1))
    .default([])
    .describe(HARNESS_NAME.description ?? ""),
  param: z.array(z.string()).default([]).describe("NAME=VALUE, in place of one of the method's defaults"),
  out: PASS_SETTINGS.out,
});

export const methodCommand: Command<CommandHost> = {
  synopsis: "method <file>",
  describe: "run a method of your own, with resume, budget, workers and a report",
  settings: { ...MethodFlags.shape, ...SliceFlags.shape, ...SUITE_SETTINGS_BUT_HARNESS },
  examples: ["ralph method poc/halving.js --tasks house-rules --harness none --model sim"],
  async run(argv, host) {
    const { file: named, tasks: suite, harness: harnesses, param, out } = flagsOf(MethodFlags, argv);
    const { codeOf, loadMethod } = await import("./code.js");
    const { draftCustom } = await import("./draft.js");
    const file = orBundled(named);
    const method = await loadMethod(file);
    const { folder, config } = readProject();
    const flags = flagsOf(Settings.omit({ harness: true }), argv);
    const settings = suiteSettings({ folder, config: method.agent ? withoutAgent(config) : config }, flags);
    const params = Object.fromEntries(param.map((each) => paramIn(each, method.params ?? {})));
    const given = { suite, harnesses, params, file, out, slice: sliceFrom(argv) };
    await host.start(draftCustom(method, given, settings), codeOf(method, argv.queue !== undefined));
  },
};

/** The value is JSON, unless the parameter's default is a text. */
function paramIn(given: string, defaults: Readonly<Record<string, unknown>>): [string, unknown] {
  const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(given) ?? [];
  if (!name) throw new InputError(`--param: expected NAME=VALUE, but got ${given}.`);
  try {
    return [name, typeof defaults[name] === "string" ? value : JSON.parse(value)];
  } catch {
    return [name, value];
  }
}
