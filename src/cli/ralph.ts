#!/usr/bin/env node
import { main } from "./main.js";

await main("ralph", "Run a coding agent until a judge that it cannot touch says green.", async (synopsis, argv) => {
  const { RALPH_COMMANDS, hostFor } = await import("./ralph-commands.js");
  await RALPH_COMMANDS.find((command) => command.synopsis === synopsis)?.run(argv, hostFor(argv));
});
