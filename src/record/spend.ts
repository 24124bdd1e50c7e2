import * as z from "zod";

export const Spend = z.object({
  /** Null when a model with no price was called: an unknown price is never zero. */
  usd: z.number().nullable(),
  /** All input, the cached tokens included. */
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
  calls: z.number(),
});
export type Spend = z.infer<typeof Spend>;

export const NOTHING: Spend = {
  usd: 0,
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  calls: 0,
};

/** To the billionth of a dollar, so that a sum is the same in any order. */
export const roundUsd = (usd: number): number => Math.round(usd * 1e9) / 1e9;

export const sum = (spends: readonly Spend[]): Spend =>
  spends.reduce(
    (a, b) => ({
      usd: a.usd === null || b.usd === null ? null : roundUsd(a.usd + b.usd),
      inputTokens: a.inputTokens + b.inputTokens,
      outputTokens: a.outputTokens + b.outputTokens,
      cacheReadTokens: a.cacheReadTokens + b.cacheReadTokens,
      cacheWriteTokens: a.cacheWriteTokens + b.cacheWriteTokens,
      calls: a.calls + b.calls,
    }),
    NOTHING,
  );

export const tokensOf = (spend: Spend): number => spend.inputTokens + spend.outputTokens;

/** By dollars where both cost some, and by tokens otherwise. */
export const isCheaper = (a: Spend, b: Spend): boolean => (a.usd && b.usd ? a.usd < b.usd : tokensOf(a) < tokensOf(b));

/** How many times `base` this is: in dollars where both cost some, and in tokens otherwise. Free against free is 1. */
export function costRatio(spend: Spend, base: Spend): number {
  if (spend.usd && base.usd) return spend.usd / base.usd;
  return tokensOf(spend) === tokensOf(base) ? 1 : tokensOf(spend) / Math.max(1, tokensOf(base));
}
