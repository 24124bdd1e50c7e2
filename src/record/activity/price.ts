import { type Contract, modelLabel, modelsOf, type Rates } from "../contract.js";
import type { Spend } from "../spend.js";

/** The recorded price of the model that a call names. A call names the simulated model by its provider alone. */
export const priceOfModel = (name: string, contract: Contract): readonly Rates[] | null =>
  modelsOf(contract).find((model) => modelLabel(model) === name || name.startsWith(`${model.provider} `))?.price ??
  null;

/**
 * The dollars for some of a call's input tokens, which start at the share `at` of its request. Providers cache a
 * request's start, so its first tokens are those read from the cache, the next those written to it, and the rest are new.
 */
export function priceOfTokens(tokens: number, at: number, call: Spend, price: readonly Rates[] | null): number | null {
  const { inputTokens, cacheReadTokens, cacheWriteTokens } = call;
  const rates = price?.findLast(({ above }) => above === 0 || inputTokens > above);
  if (!rates) return null;
  const start = Math.max(0, Math.min(at * inputTokens, inputTokens - tokens));
  const before = (end: number) => Math.max(0, Math.min(tokens, end - start));
  const read = before(cacheReadTokens);
  const written = before(cacheReadTokens + cacheWriteTokens) - read;
  return (read * rates.cacheRead + written * rates.cacheWrite + (tokens - read - written) * rates.input) / 1e6;
}

/** Null, for an unknown price, is never taken for zero. */
export const addUsd = (a: number | null, b: number | null): number | null => (a === null || b === null ? null : a + b);
