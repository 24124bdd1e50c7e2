import { writeFileSync } from "node:fs";
import { helpFor } from "./help-of-commands.js";
import { RALPH_COMMANDS } from "./ralph-commands.js";
import { SPINE_COMMANDS } from "./usage/spine.js";

// The build runs this once. main.ts reads what it writes.
for (const [name, commands] of Object.entries({ ralph: RALPH_COMMANDS, spine: SPINE_COMMANDS }))
  writeFileSync(new URL(`${name}-help.json`, import.meta.url), JSON.stringify(commands.map(helpFor)));
