import { cliNamed } from "../agents/clis/clis.js";
import { commandAgent } from "../agents/command/agent.js";
import type { AgentDefinition } from "../agents/definition.js";
import { InputError } from "../input/error.js";
import { DEFAULT_OUTPUT_TOKENS, ModelSettings, resolveModel } from "../models/settings.js";
import type { Contract, Model, Role } from "../record/contract.js";
import type { Settings } from "./settings.js";

/** Resolves the agent, its model and each role's model. `defaultAgent` is null for a method that runs no agent. */
export async function resolveAgentAndModels(
  settings: Settings,
  defaultAgent: AgentDefinition | null,
  needed: readonly Role[],
): Promise<Pick<Contract, "agent" | "model" | "roles">> {
  const { agent, agentCmd, direct } = settings;
  if (agent && agentCmd) throw new InputError("Give --agent or --agent-cmd, not both.");
  const isCli = cliNamed(agent) !== undefined;
  if (direct && defaultAgent && !isCli)
    throw new InputError("--direct runs a coding CLI on its own login. Name one with --agent.");
  const own = ModelSettings.strip().parse(settings);
  if (!own.model && defaultAgent && !agentCmd && !direct) {
    const signedIn = isCli ? ` If you use ${agent} by subscription and have no key, pass --direct.` : "";
    throw new InputError(
      `Name a model: --model anthropic/NAME, openai/NAME (with --base-url for any compatible server), ollama/NAME, or sim for the simulated one.${signedIn}`,
    );
  }
  const stray = defaultAgent && !own.model && Object.keys(own)[0];
  if (stray) throw new InputError(`"${stray}" is a setting of the model, and none is named. Add --model.`);

  const modelFor = async ({ model, ...rest }: ModelSettings, isDirect: boolean): Promise<Model | null> => {
    const resolved = model ? await resolveModel({ ...rest, model }) : null;
    const cliDefault = { provider: agent ?? "", name: "", price: null, maxOutputTokens: DEFAULT_OUTPUT_TOKENS };
    return isDirect ? { ...(resolved ?? cliDefault), baseUrl: "", keyVariable: null, direct: true } : resolved;
  };

  const roles: Contract["roles"] = {};
  for (const role of needed) {
    const { agent: named, ...given } = {
      ...settings.roles?.[role],
      ...(hasOwnFlags(role) && flagsFor(role, settings)),
    };
    if (named && hasOwnFlags(role)) throw new InputError(`The ${role} is played by a model, and takes no "agent".`);
    // A role that names another model shares none of the agent's address, key or price.
    const isOwnModel = given.model !== undefined && given.model !== own.model;
    // With --direct, the agent's model can be reached only through the CLI, so a role on that model uses the CLI too.
    const isDirect = Boolean(direct) && !isOwnModel;
    const via = isDirect ? agent : named;
    const model = await modelFor(isOwnModel ? given : { ...own, ...given }, isDirect);
    if (!model) throw new InputError(`The ${role} needs a model: add --model.`);
    roles[role] = { ...model, via };
  }
  return {
    agent:
      defaultAgent &&
      (agentCmd ? { name: commandAgent.name, command: agentCmd } : { name: agent ?? defaultAgent.name }),
    model: defaultAgent && (await modelFor(own, Boolean(direct))),
    roles,
  };
}

/**
 * The roles that are called during the agent's attempt. They have flags of their own, and cannot be played by a CLI.
 */
const hasOwnFlags = (role: Role): role is "customer" | "monitor" => role === "customer" || role === "monitor";

function flagsFor(role: "customer" | "monitor", settings: Settings): ModelSettings {
  const model = settings[`${role}Model`];
  const baseUrl = settings[`${role}BaseUrl`];
  const price = settings[`${role}Price`];
  return { ...(model && { model }), ...(price && { price }), ...(baseUrl !== undefined && { baseUrl }) };
}
