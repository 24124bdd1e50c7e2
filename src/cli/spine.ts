#!/usr/bin/env node
import { withCommands } from "./flags.js";
import { main } from "./main.js";
import { SPINE_COMMANDS } from "./usage/spine.js";

await main("spine", (cli) =>
  withCommands(cli, SPINE_COMMANDS, () => undefined).usage("Check, replay and read the log of an experiment."),
);
