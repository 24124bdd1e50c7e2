import { existsSync } from "node:fs";
import { findProgram } from "../../shell/toolchains.js";
import { isBuiltIn } from "../agents/agents.js";
import { CLI_NAMES, CLIS, loginFile } from "../agents/clis/clis.js";
import { PROVIDERS } from "../models/providers.js";
import type { Config } from "./config.js";

export const installedClis = () => CLI_NAMES.filter((name) => findProgram(name));

export const signedInClis = () => installedClis().filter((name) => existsSync(loginFile(CLIS[name])));

/** A first choice for each provider, which the price table knows. */
const USUAL_MODELS = ["anthropic/claude-sonnet-4-5", "openai/gpt-5", "openrouter/anthropic/claude-sonnet-4.5"];

/** The first installed CLI that one of the keys in the environment can serve, or else the built-in agent. */
export function detectAgent({ agent, agentCmd, model, direct }: Config): Pick<Config, "agent" | "model"> {
  const providerOf = (name: string) => name.split("/")[0] ?? "";
  const withKeys = USUAL_MODELS.filter((name) => process.env[PROVIDERS[providerOf(name)]?.keyVariable ?? ""]);
  if (direct) return { agent: agent ?? signedInClis()[0], model };
  if (agentCmd) return { model };
  const models = model ? [model] : withKeys;
  const pairs = (agent ? [agent] : [...installedClis(), "tools" as const]).flatMap((each) => {
    const cannotUse = isBuiltIn(each) ? [] : [...CLIS[each].cannotUse, "sim"];
    return models.filter((name) => !cannotUse.includes(providerOf(name))).map((name) => ({ agent: each, model: name }));
  });
  return pairs[0] ?? { agent: agent ?? installedClis()[0], model };
}
