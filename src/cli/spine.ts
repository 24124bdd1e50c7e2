#!/usr/bin/env node
import { main } from "./main.js";

await main("spine", "Check, replay and read the log of an experiment.", async (synopsis, argv) => {
  const { SPINE_COMMANDS } = await import("./usage/spine.js");
  await SPINE_COMMANDS.find((command) => command.synopsis === synopsis)?.run(argv, undefined);
});
