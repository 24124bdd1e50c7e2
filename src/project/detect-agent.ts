import { existsSync } from "node:fs";
import { findProgram } from "../../shell/toolchains.js";
import { CLI_NAMES, CLIS, cliNamed, loginFile } from "../agents/clis/clis.js";
import type { Config } from "../experiment/project-file.js";
import { requireKey } from "../models/credentials.js";
import { byPreference, listModels } from "../models/model-list.js";
import { exampleModel, PROVIDERS, providerNamed } from "../models/providers.js";
import { ModelSettings, resolveModel } from "../models/settings.js";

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
    agents.find((each) => !cliNamed(each) || ![...(cliNamed(each)?.cannotUse ?? []), "sim"].includes(provider));
  const providers = named ? [named] : await likelyProviders(given);
  const provider = agents.flatMap((each) => providers.filter((candidate) => agentFor(candidate) === each))[0];
  if (!provider) return { agent: agent ?? installedClis()[0], model };
  return { agent: agentFor(provider), ...(isWhole ? { model } : await chooseModel(provider, given)) };
}

async function likelyProviders(given: Config): Promise<string[]> {
  const { baseUrl, wire, keyVariable, agent } = given;
  const withKeys = Object.keys(PROVIDERS).filter((name) => process.env[PROVIDERS[name]?.keyVariable ?? ""]);
  if (baseUrl === undefined) return withKeys.filter((name) => !wire || PROVIDERS[name]?.wires.includes(wire));
  const owner = Object.entries(PROVIDERS).find(([, { baseUrl: own }]) => baseUrl.startsWith(new URL(own).origin));
  if (owner) return [owner[0]];
  if (wire === "messages" || agent === "claude") return ["anthropic"];
  if (wire || keyVariable || withKeys.every((name) => name === "openai")) return ["openai"];

  // A key that happens to be set is not sent to a server that needs none, or that serves another maker's models.
  const found = await listModels({ ...(await serverOf("openai", given)), keyVariable: null });
  if ("problem" in found) return withKeys;
  const [best] = await byPreference("openai", found.models);
  return [withKeys.find((name) => NAMES_AT[name]?.test(best?.name ?? "")) ?? "openai"];
}

const NAMES_AT: Readonly<Record<string, RegExp>> = {
  anthropic: /^claude-/,
  gemini: /^gemini-/,
  openrouter: /^(anthropic|openai|google)\//,
};

const serverOf = (provider: string, given: Config) =>
  resolveModel({ ...ModelSettings.strip().parse(given), model: `${provider}/any` });

async function chooseModel(provider: string, given: Config): Promise<Detected> {
  const server = await serverOf(provider, given);
  requireKey(server);
  const found = await listModels(server);
  const [best] = "models" in found ? await byPreference(provider, found.models) : [];
  if (best) return { model: `${provider}/${best.name}` };
  const { keyVariable, example } = PROVIDERS[provider] ?? {};
  const hasFallback = example !== undefined && Boolean(process.env[given.keyVariable ?? keyVariable ?? ""]);
  return {
    model: hasFallback ? exampleModel(provider) : undefined,
    modelProblem: `${server.baseUrl} ${"problem" in found ? `gave no list of models: ${found.problem}` : "lists no model for an agent"}`,
  };
}
