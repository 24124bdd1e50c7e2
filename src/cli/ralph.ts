#!/usr/bin/env node
import { METHODS } from "../methods/registry.js";
import { hostFor } from "./host.js";
import { main } from "./main.js";
import { CHAMPION_COMMANDS, PROJECT_COMMANDS, SUITE_COMMANDS } from "./usage/ralph.js";

const commands = [
  ...METHODS.flatMap(({ command }) => command ?? []),
  ...CHAMPION_COMMANDS,
  ...PROJECT_COMMANDS,
  ...SUITE_COMMANDS,
];

await main("ralph", "Run a coding agent until a judge that it cannot touch says green.", commands, hostFor);
