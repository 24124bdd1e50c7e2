import { GUEST_FILES } from "../harness/guests.js";
import { type Harness, withheldTools } from "../harness/harness.js";
import { InputError } from "../input/error.js";
import type { Contract } from "../record/contract.js";
import type { TaskContent } from "../tasks/task.js";
import { commandAgent } from "./command/agent.js";
import type { Feature } from "./definition.js";
import { agentNamed, agentsWith } from "./registry.js";

/** Something that only some agents work with, and why it is needed. */
export interface Need {
  readonly feature: Feature;
  readonly why: string;
}

export function needsOf(harnesses: readonly Harness[], tasks: readonly TaskContent[]): Need[] {
  const needs: Need[] = [];
  const hosted = tasks.find(({ settings }) => settings.environment);
  if (hosted) needs.push({ feature: "environment", why: `the task ${hosted.id} has an environment` });
  if (harnesses.some(({ tools }) => withheldTools(tools).length > 0))
    needs.push({ feature: "withheld-tools", why: "the harness withholds a tool" });
  for (const file of GUEST_FILES)
    if (harnesses.some(({ files }) => files.has(file)))
      needs.push({ feature: file, why: `the harness has its own ${file}` });
  return needs;
}

export const unmetBy = (agent: string, needs: readonly Need[]): Need | undefined =>
  needs.find(({ feature }) => !agentNamed(agent)?.supports?.includes(feature));

export function requireAgent(agent: Contract["agent"], needs: readonly Need[]): void {
  const unmet = agent && unmetBy(agent.name, needs);
  if (unmet)
    throw new InputError(
      `The agent "${agent.name}" cannot be used, as ${unmet.why}. Only ${flagsOfAgentsWith(unmet.feature)} works with that.`,
    );
}

export const flagsOfAgentsWith = (feature: Feature): string =>
  agentsWith(feature)
    .map(({ name }) => (name === commandAgent.name ? "--agent-cmd" : `--agent ${name}`))
    .sort()
    .join(" or ");
