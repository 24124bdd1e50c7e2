#!/usr/bin/env node
import { main } from "./main.js";
import { withCommands } from "./usage/command.js";
import { SPINE_COMMANDS } from "./usage/spine.js";

await main("spine", (cli) =>
  withCommands(cli, SPINE_COMMANDS).usage("Check, replay and read the log of an experiment."),
);
