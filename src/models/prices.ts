import type { WorstCase } from "../../shell/budget.js";
import type { Model, Rates } from "../record/contract.js";
import { NOTHING, roundUsd, type Spend } from "../record/spend.js";

export interface Usage {
  /** All input, the cached tokens included. */
  readonly input: number;
  readonly output: number;
  readonly cacheRead: number;
  /** All that was written to the cache, the part kept for an hour included. */
  readonly cacheWrite: number;
  readonly cacheWrite1h: number;
}

/** A price from the user. Unless it says otherwise, cached input gets no discount, and cache writes get Anthropic's surcharges. */
export const flatPrice = (input: number, output: number, cacheRead = input, cacheWrite = 1.25 * input): Rates[] => [
  { above: 0, input, output, cacheRead, cacheWrite, cacheWrite1h: Math.max(2 * input, cacheWrite) },
];

/** The price in the installed table, or null. A price in the table that names no tokens is no price. */
export async function listedPrice(providerId: string, name: string): Promise<Rates[] | null> {
  const { calcPrice } = await import("@pydantic/genai-prices");
  const prices = calcPrice({ input_tokens: 1 }, name, { providerId })?.model_price;
  if (prices?.input_mtok === undefined || prices.output_mtok === undefined) return null;
  const starts = Object.values(prices).flatMap((price) =>
    typeof price === "object" ? price.tiers.map(({ start }) => start) : [],
  );
  return [...new Set([0, ...starts])]
    .sort((a, b) => a - b)
    .map((above) => {
      const rate = (unit: string) => {
        const price = prices[`${unit}_mtok`];
        return typeof price === "object"
          ? (price.tiers.findLast(({ start }) => start <= above)?.price ?? price.base)
          : price;
      };
      const input = rate("input") ?? 0;
      const cacheWrite = rate("cache_write") ?? input;
      return {
        above,
        input,
        output: rate("output") ?? 0,
        cacheRead: rate("cache_read") ?? input,
        cacheWrite,
        cacheWrite1h: rate("cache_write_1h") ?? cacheWrite,
      };
    });
}

export function spendOf({ price }: Model, { input, output, cacheRead, cacheWrite, cacheWrite1h }: Usage): Spend {
  const rates = price?.findLast(({ above }) => above === 0 || input > above);
  const perMillion =
    rates &&
    Math.max(0, input - cacheRead - cacheWrite) * rates.input +
      cacheRead * rates.cacheRead +
      (cacheWrite - cacheWrite1h) * rates.cacheWrite +
      cacheWrite1h * rates.cacheWrite1h +
      output * rates.output;
  const usd = perMillion === undefined ? null : roundUsd(perMillion / 1e6);
  return {
    usd,
    inputTokens: input,
    outputTokens: output,
    cacheReadTokens: cacheRead,
    cacheWriteTokens: cacheWrite,
    calls: 1,
  };
}

/**
 * No tokenizer makes more than one token of a byte, so a request's size bounds its input. The margin is for what
 * the server adds: a chat template, and instructions for tools. Images and documents are counted by what they show.
 */
export function mostTokensIn(request: string): number {
  const attachments = request.match(/"type":"(image|image_url|input_image|document|file|input_file)"/g)?.length ?? 0;
  const margin = /"(tools|schema)":/.test(request) ? 1024 : 128;
  return Buffer.byteLength(request) + margin + attachments * ATTACHMENT_TOKENS;
}

/** A cache may always miss, so all input is taken at its highest price. `knownBound` is another bound on the input. */
export function worstCase({ price }: Model, request: string, outputLimit: number, knownBound = Infinity): WorstCase {
  const tokens = Math.min(mostTokensIn(request), knownBound);
  const possible = price?.filter(({ above }) => above < tokens) ?? [];
  const keepsForAnHour = request.includes('"ttl":"1h"');
  const input = Math.max(
    0,
    ...possible.flatMap((rates) => [rates.input, rates.cacheWrite, keepsForAnHour ? rates.cacheWrite1h : 0]),
  );
  return {
    input: { tokens, usd: (tokens * input) / 1e6 },
    usdPerOutputToken: Math.max(0, ...possible.map(({ output }) => output)) / 1e6,
    outputLimit,
  };
}

/** The output limit that a call must be able to pay for in order to count as affordable. */
export const ordinaryOutputLimit = ({ minOutputTokens, maxOutputTokens }: Model): number =>
  minOutputTokens === undefined ? maxOutputTokens : ORDINARY_OUTPUT_TOKENS;

/** Enough for a reply with little thinking. */
export const ORDINARY_OUTPUT_TOKENS = 8192;

/** A reservation as spend, for a call whose real cost is not known. */
export const reservedSpend = (
  { price }: Model,
  { input, usdPerOutputToken }: WorstCase,
  outputLimit: number,
): Spend => ({
  ...NOTHING,
  usd: price && roundUsd(input.usd + outputLimit * usdPerOutputToken),
  inputTokens: input.tokens,
  outputTokens: outputLimit,
  calls: 1,
});

const ATTACHMENT_TOKENS = 8000;
