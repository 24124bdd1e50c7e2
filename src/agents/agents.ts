import type { Agent } from "./agent.js";
import { cliAgent } from "./clis/agent.js";
import { CLI_NAMES, CLIS } from "./clis/clis.js";
import { command } from "./command.js";
import { oneshot } from "./oneshot.js";
import { tools } from "./tools.js";

/** `command` is chosen by --agent-cmd, and the others by name. */
export const AGENTS: Readonly<Record<string, Agent>> = {
  oneshot,
  tools,
  script: async (job) => (await import("./script/script.js")).script(job),
  program: async (job) => (await import("./program.js")).program(job),
  command,
  ...Object.fromEntries(CLI_NAMES.map((name) => [name, cliAgent(CLIS[name])])),
};

/** The name under which a contract records an agent that a user's own method brings. */
export const CUSTOM_AGENT = "custom";

export const BUILT_IN_AGENTS = ["oneshot", "tools", "script", "program"] as const;
export type BuiltInAgent = (typeof BUILT_IN_AGENTS)[number];

export const isBuiltIn = (name: string | undefined): name is BuiltInAgent =>
  BUILT_IN_AGENTS.some((own) => own === name);
