import type { CommandHost } from "../methods/define.js";
import { METHODS } from "../methods/registry.js";
import type { Arguments } from "../settings/arguments.js";
import type { Command } from "../settings/command.js";
import { print, printJson } from "./terminal.js";
import { CHAMPION_COMMANDS, PROJECT_COMMANDS, SUITE_COMMANDS } from "./usage/ralph.js";

export const RALPH_COMMANDS: readonly Command<CommandHost>[] = [
  ...METHODS.flatMap(({ command }) => command ?? []),
  ...CHAMPION_COMMANDS,
  ...PROJECT_COMMANDS,
  ...SUITE_COMMANDS,
];

/** The functions that a method's command is given. The kernel is loaded only when one of them is called. */
export const hostFor = (argv: Arguments): CommandHost => ({
  methods: METHODS,
  start: async (draft, code) => (await import("./run-experiment.js")).startAndReport(draft, argv, code),
  resume: async (dir, raises) => (await import("./run-experiment.js")).resumeAndReport(dir, raises, argv),
  show: (value, lines) => (argv.json ? printJson(value) : print(lines)),
});
