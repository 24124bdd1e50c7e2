import * as z from "zod";
import { cliNamed } from "../agents/clis/clis.js";
import type { AgentDefinition } from "../agents/definition.js";
import { InputError } from "../input/error.js";
import type { Contract } from "../record/contract.js";
import { flagOf } from "../settings/flag-name.js";
import { settingsGroup } from "../settings/groups.js";
import { resolveAgentAndModels } from "./agent-and-models.js";
import { AGENT_SETTINGS, type Settings } from "./settings.js";

const of = AGENT_SETTINGS;

/** Each is a setting of the agent or its model, with B after its name. */
export const SideBFlags = z.object(
  settingsGroup("Side B", {
    modelB: of.model.unwrap().describe("B's model (default: A's)"),
    agentB: of.agent.unwrap().describe("B's agent (default: A's)"),
    agentCmdB: of.agentCmd.unwrap().describe("any program as B's agent"),
    reasoningEffortB: of.reasoningEffort.unwrap().describe("B's reasoning effort (default: A's)"),
    temperatureB: of.temperature.unwrap().describe("B's temperature (default: A's)"),
    maxOutputTokensB: of.maxOutputTokens.unwrap().describe("B's longest reply (default: A's)"),
    baseUrlB: of.baseUrl.unwrap().describe("the address of B's provider (default: A's, if the provider is the same)"),
    wireB: of.wire.unwrap().describe("the API that B speaks (default: A's, if the address is the same)"),
    keyVariableB: of.keyVariable
      .unwrap()
      .describe("the variable that holds B's key (default: A's, if the address is the same)"),
    priceB: of.price.unwrap().describe("the price of B's model, as IN,OUT (default: A's, if the model is the same)"),
    directB: of.direct.unwrap().describe("let B's CLI use its own login (default: as A, if B's agent is a CLI)"),
  }),
);
export type SideBFlags = z.infer<typeof SideBFlags>;

const withoutB = (key: string): string => key.slice(0, -1);

/** A's settings with B's flags over them, or undefined if there is no such flag. Another server gets none of A's secrets. */
export function settingsOfSideB(a: Settings, flags: SideBFlags): Settings | undefined {
  const given = Object.entries(flags).filter(([, value]) => value !== undefined);
  if (given.length === 0) return undefined;
  const b: Settings = Object.fromEntries(given.map(([key, value]) => [withoutB(key), value]));
  const { model = a.model, baseUrl = a.baseUrl } = b;
  const isOtherServer = model?.split("/")[0] !== a.model?.split("/")[0] || baseUrl !== a.baseUrl;
  const isOtherAgent = b.agent !== undefined || b.agentCmd !== undefined;
  const kept = { ...a };
  for (const key of [
    ...(isOtherServer ? (["baseUrl", "wire", "keyVariable", "header"] as const) : []),
    ...(model !== a.model ? (["price", "extra"] as const) : []),
    ...(isOtherAgent ? (["agent", "agentCmd"] as const) : []),
    ...(isOtherAgent && !cliNamed(b.agent) ? (["direct"] as const) : []),
  ])
    delete kept[key];
  return { ...kept, ...b };
}

/** Side B's agent and model. An error names B's own flags. */
export async function resolveSideB(
  settings: Settings,
  defaultAgent: AgentDefinition | null,
): Promise<Contract["sideB"]> {
  try {
    const { agent, model } = await resolveAgentAndModels(settings, defaultAgent, []);
    return { agent, model };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const flags = new Map(Object.keys(SideBFlags.shape).map((key) => [flagOf(withoutB(key)), flagOf(key)]));
    throw new InputError(error.message.replaceAll(/--[a-z-]+/g, (flag) => flags.get(flag) ?? flag));
  }
}
