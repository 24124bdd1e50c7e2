#!/usr/bin/env node
import { main } from "./main.js";
import { withCommands } from "./usage/command.js";
import { EVOLUTION_COMMANDS } from "./usage/evolution.js";
import { LOOP_COMMANDS } from "./usage/loop.js";
import { PROJECT_COMMANDS } from "./usage/project.js";
import { RESEARCH_COMMANDS } from "./usage/research.js";
import { TASKS_COMMANDS } from "./usage/tasks.js";

await main("ralph", (cli) =>
  withCommands(cli, [...LOOP_COMMANDS, ...EVOLUTION_COMMANDS, ...RESEARCH_COMMANDS, ...PROJECT_COMMANDS])
    .usage("Run a coding agent until a judge that it cannot touch says green.")
    .command("tasks", "work on a suite", (tasks) =>
      withCommands(tasks, TASKS_COMMANDS)
        .demandCommand(1, "Name what to do: check, from-git, import or generate")
        .example("ralph tasks check house-rules", ""),
    ),
);
