import { AGENT_FLAGS, EXPERIMENT_FLAGS, LIMIT_FLAGS, SANDBOX_FLAGS, SCRIPT_FLAGS, text } from "../flags.js";

export const SHARED = { ...AGENT_FLAGS, ...SCRIPT_FLAGS, ...LIMIT_FLAGS, ...SANDBOX_FLAGS, ...EXPERIMENT_FLAGS };
const { harness: _, "layers-off": __, ...others } = SHARED;
export const WITHOUT_HARNESS = others;

export const SETUP = text("the command that installs the dependencies, such as 'npm ci'");
export const SUITE = { type: "string", describe: "a folder of tasks, or the name of a bundled suite" } as const;
export const HARNESS = {
  type: "string",
  describe: "a folder, a file, a git ref, REF:PATH, none, starter-layers, or an evolution's folder",
} as const;
