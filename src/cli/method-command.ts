import * as z from "zod";
import { readProject, suiteSettings, withoutAgent } from "../experiment/project-file.js";
import { Settings } from "../experiment/settings.js";
import { InputError } from "../input/error.js";
import { orBundled } from "../input/files.js";
import { codeOf, loadMethod } from "../methods/custom/code.js";
import { draftCustom } from "../methods/custom/draft.js";
import { Slice, SliceFlags } from "../tasks/slice.js";
import { type Arguments, flagsOf } from "./arguments.js";
import { begin } from "./run-experiment.js";

const Flags = z.object({
  file: z.string().min(1).transform(orBundled),
  tasks: z.string().min(1),
  harness: z.array(z.string().min(1)).default([]),
  param: z.array(z.string()).default([]),
});

export async function runMethod(argv: Arguments): Promise<void> {
  const { file, tasks: suite, harness: harnesses, param } = flagsOf(Flags, argv);
  const method = await loadMethod(file);
  const { folder, config } = readProject();
  const flags = flagsOf(Settings.omit({ harness: true }), argv);
  const settings = suiteSettings({ folder, config: method.agent ? withoutAgent(config) : config }, flags);
  const params = Object.fromEntries(param.map((each) => paramIn(each, method.params ?? {})));
  const given = { suite, harnesses, params, file, slice: new Slice(flagsOf(SliceFlags, argv)) };
  return begin(draftCustom(method, given, settings), argv, codeOf(method, argv.queue !== undefined));
}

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
