import type { AgentDefinition } from "../agents/definition.js";
import { AGENTS } from "../agents/registry.js";
import { InputError } from "../input/error.js";
import { isHosted, modelName } from "../models/providers.js";
import { type Contract, type Limits, type Model, modelsOf, NO_TOKEN_CAP } from "../record/contract.js";
import { flagOf } from "../settings/flag-name.js";
import { DEFAULTS, type Settings } from "./settings.js";

/** Another agent's settings are refused, as they would do nothing. */
export function agentLimitsOf(settings: Settings, agents: readonly AgentDefinition[]): Partial<Limits> {
  for (const other of agents.length > 0 ? AGENTS.filter((each) => !agents.includes(each)) : []) {
    const keys = Object.keys(other.settings?.shape ?? {});
    if (keys.some((key) => settings[key as keyof Settings] !== undefined))
      throw new InputError(`${keys.map(flagOf).join(", ")} are limits of --agent ${other.name}.`);
  }
  return Object.assign({}, ...agents.map((agent) => agent.limits?.(settings)));
}

export function limitsOf(
  { settings, attempts }: { settings: Settings; attempts: number },
  chosen: Pick<Contract, "model" | "roles" | "sideB">,
): Limits {
  const models = modelsOf(chosen);
  const unpriced = models.filter(({ price }) => !price);
  const wantsDollars = settings.maxUsd !== undefined || settings.runMaxUsd !== undefined;
  // Under the default dollar cap, a model that someone bills for needs a price too, unless a token cap was chosen.
  const billed = unpriced.length < models.length || unpriced.some(isHosted);
  if (unpriced[0] && (wantsDollars || (billed && settings.maxTokens === undefined))) {
    throw new InputError(
      `The price of ${modelName(unpriced[0])} is not known, so a dollar cap cannot hold. Set it with ${unpriced[0] === chosen.sideB?.model ? "--price-b" : unpriced[0] === models[0] ? "--price" : 'that role\'s own flag or "price", as'} IN,OUT[,CACHE_READ[,CACHE_WRITE]] in dollars per million tokens, or cap tokens alone with --max-tokens. A newer table may have it: run "npm update @pydantic/genai-prices" where ralph is installed.`,
    );
  }
  const costsMoney = ({ price }: Model) => price?.every(({ input, output }) => input > 0 || output > 0);
  const isHeldByDollars = models.length > 0 && models.every(costsMoney);
  return {
    attempts: settings.attempts ?? attempts,
    turns: settings.turns ?? DEFAULTS.turns,
    timeoutS: settings.timeout ?? DEFAULTS.timeout,
    judgeTimeoutS: settings.judgeTimeout ?? null,
    retryS: settings.retryFor ?? DEFAULTS.retryFor,
    maxUsd: unpriced.length > 0 ? null : (settings.maxUsd ?? DEFAULTS.maxUsd),
    maxTokens: settings.maxTokens ?? (isHeldByDollars ? NO_TOKEN_CAP : DEFAULTS.maxTokens),
    runMaxUsd: settings.runMaxUsd ?? null,
    runMaxTokens: settings.runMaxTokens ?? (isHeldByDollars ? null : DEFAULTS.runMaxTokens),
  };
}
