import { existsSync } from "node:fs";
import { findProgram } from "../../shell/toolchains.js";
import { isBuiltIn } from "../agents/agents.js";
import { CLI_NAMES, CLIS, loginFile } from "../agents/clis/clis.js";
import { requireKey } from "../models/credentials.js";
import { byPreference, listModels } from "../models/model-list.js";
import { exampleModel, PROVIDERS, providerNamed } from "../models/providers.js";
import { ModelSettings, resolveModel } from "../models/settings.js";
import type { Config } from "./config.js";

export const installedClis = () => CLI_NAMES.filter((name) => findProgram(name));

export const signedInClis = () => installedClis().filter((name) => existsSync(loginFile(CLIS[name])));

interface Detected extends Pick<Config, "agent" | "model"> {
  /** Why the model was not taken from the provider's list. */
  readonly modelProblem?: string;
}

/** The first installed CLI that one of the keys can serve, or else the built-in agent; and a model of that provider. */
export async function detectAgent(given: Config): Promise<Detected> {
  const { agent, agentCmd, model, direct } = given;
  if (direct) return { agent: agent ?? signedInClis()[0], model };
  // `--model ollama` names a provider, and leaves the choice among its models to us.
  const named = model?.split("/")[0];
  const isWhole = model !== undefined && !providerNamed(model.replace(/\/$/, ""));
  if (agentCmd) return named && !isWhole ? chooseModel(named, given) : { model };

  const agents = agent ? [agent] : [...installedClis(), "tools" as const];
  const agentFor = (provider: string) =>
    agents.find((each) => isBuiltIn(each) || ![...CLIS[each].cannotUse, "sim"].includes(provider));
  const providers = named ? [named] : likelyProviders(given);
  const provider = agents.flatMap((each) => providers.filter((candidate) => agentFor(candidate) === each))[0];
  if (!provider) return { agent: agent ?? installedClis()[0], model };
  const chosen = isWhole ? { model } : await chooseModel(provider, given);
  return { agent: agentFor(chosen.model?.split("/")[0] ?? provider) ?? agent, ...chosen };
}

function likelyProviders({ baseUrl, wire, keyVariable }: Config): string[] {
  const withKeys = Object.entries(PROVIDERS)
    .filter(([, provider]) => provider.keyVariable && process.env[provider.keyVariable])
    .filter(([, { wires }]) => !wire || (baseUrl === undefined ? wires.includes(wire) : true))
    .map(([name]) => name);
  if (baseUrl === undefined) return withKeys;
  if (wire) return [wire === "messages" ? "anthropic" : "openai"];
  const owner = Object.entries(PROVIDERS).find(([, provider]) => baseUrl.startsWith(new URL(provider.baseUrl).origin));
  if (owner) return [owner[0]];
  return withKeys.length > 0 && !keyVariable ? withKeys : ["openai", "anthropic"];
}

async function chooseModel(provider: string, given: Config): Promise<Detected> {
  const server = await resolveModel({ ...ModelSettings.strip().parse(given), model: `${provider}/any` });
  requireKey(server);
  const found = await listModels(server);
  const [best] = "models" in found ? await byPreference(provider, found.models) : [];
  if (best) {
    // A key of Anthropic's that happens to be set does not make another maker's server speak its API.
    const isOthers = provider === "anthropic" && !given.model && !given.wire && !/claude/i.test(best.name);
    return { model: `${isOthers && given.agent !== "claude" ? "openai" : provider}/${best.name}` };
  }
  const { keyVariable, example } = PROVIDERS[provider] ?? {};
  const hasFallback = example !== undefined && Boolean(process.env[given.keyVariable ?? keyVariable ?? ""]);
  return {
    model: hasFallback ? exampleModel(provider) : undefined,
    modelProblem: `${server.baseUrl} ${"problem" in found ? `gave no list of models: ${found.problem}` : "lists no model for an agent"}`,
  };
}
