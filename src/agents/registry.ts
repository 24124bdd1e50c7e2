import { cliAgents } from "./clis/agent.js";
import { commandAgent } from "./command/agent.js";
import { type AgentDefinition, defineAgent, type Feature } from "./definition.js";
import { oneshotAgent } from "./oneshot/agent.js";
import { programAgent } from "./program/agent.js";
import { scriptAgent } from "./script/agent.js";
import { toolsAgent } from "./tools/agent.js";

/** The agents that --agent names. A new one is a folder, and one line here. */
const NAMED_AGENTS = [oneshotAgent, toolsAgent, scriptAgent, programAgent, ...cliAgents] as const;

type AgentName = (typeof NAMED_AGENTS)[number]["name"];
export const AGENT_NAMES: AgentName[] = NAMED_AGENTS.map(({ name }) => name);

/** Stands in a contract for the agent that a user's own method brings. The code itself is handed to the runner. */
export const userAgent = defineAgent({
  name: "custom",
  runsAs: "user-code",
  needs: { sandbox: true, toolCalls: false },
  keepsOneConversation: true,
  run: () => Promise.reject(new Error("A user's own agent was not handed in.")),
});

export const AGENTS: readonly AgentDefinition[] = [...NAMED_AGENTS, commandAgent, userAgent];

/** Undefined for a contract that runs no agent. */
export const agentNamed = (name: string | undefined): AgentDefinition | undefined =>
  AGENTS.find((agent) => agent.name === name);

export const agentsWith = (feature: Feature): AgentDefinition[] =>
  AGENTS.filter(({ supports }) => supports?.includes(feature));

type SettingsOf<Agents> = Agents extends readonly [infer First extends AgentDefinition, ...infer Rest]
  ? NonNullable<First["settings"]>["shape"] & SettingsOf<Rest>
  : unknown;

/** The settings that belong to one agent or another. */
export const AGENTS_OWN_SETTINGS: SettingsOf<typeof NAMED_AGENTS> = Object.assign(
  {},
  ...AGENTS.map(({ settings }) => settings?.shape),
);
