import * as z from "zod";
import { PASS_SETTINGS } from "../../experiment/pass-settings.js";
import { readProject, suiteSettings } from "../../experiment/project-file.js";
import { Settings } from "../../experiment/settings.js";
import { type Arguments, flagsOf } from "../../settings/arguments.js";
import { without } from "../../settings/groups.js";
import { Slice, SliceFlags } from "../../tasks/slice.js";

/** Settings that several methods' commands take. */

export const SUITE = z.string().min(1).describe("a folder of tasks, or the name of a bundled suite");

export const SUITES = z
  .union([z.string().min(1), z.array(z.string().min(1))], "expected a suite, or a list of them")
  .describe("a folder of tasks, or the name of a bundled suite; several are pooled");

export const HARNESS_NAME = z
  .string()
  .describe("a folder, a file, a git ref, REF:PATH, none, starter-layers, or an evolution's folder");

export const EXPERIMENT_FILE = z.string().describe("the experiment file; flags override it");

export const REPEATS = z.int().min(2).max(1000).default(3).describe("how often each tree is judged, at least twice");

/** The settings of a command that runs an agent on a suite. */
export const SUITE_SETTINGS = { ...Settings.shape, ...PASS_SETTINGS };

/** The same, where the harnesses are named another way. */
export const SUITE_SETTINGS_BUT_HARNESS = without(SUITE_SETTINGS, "harness", "layersOff");

/** The command line's settings for a suite, over those of the project's ralph.json. */
export const suiteSettingsFrom = (argv: Arguments): Settings => suiteSettings(readProject(), flagsOf(Settings, argv));

export const sliceFrom = (argv: Arguments): Slice => new Slice(flagsOf(SliceFlags, argv));
