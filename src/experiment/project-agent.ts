import { cliNamed } from "../agents/clis/clis.js";
import { commandAgent } from "../agents/command/agent.js";
import { type Need, unmetBy } from "../agents/requirements.js";
import type { Settings } from "./settings.js";

/** Why the agent of ralph.json must give way to a built-in one, if it must. Where agents are compared, none does. */
export function whyNotProjectAgent(a: Settings, b: Settings | undefined, needs: readonly Need[]): string | undefined {
  if (!a.isAgentOfProject || (b && (b.agent !== a.agent || b.agentCmd !== a.agentCmd))) return undefined;
  if (a.model === "sim" && cliNamed(a.agent)) return "no coding CLI can use the simulated model";
  return unmetBy(a.agent ?? commandAgent.name, needs)?.why;
}

export const withDefaultAgent = ({ agent: _, agentCmd: __, direct: ___, ...rest }: Settings): Settings => rest;
