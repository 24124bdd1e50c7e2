#!/usr/bin/env node
import { main } from "./main.js";
import { SPINE_COMMANDS } from "./usage/spine.js";

await main("spine", "Check, replay and read the log of an experiment.", SPINE_COMMANDS, () => undefined);
