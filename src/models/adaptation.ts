import type { Model } from "../record/contract.js";
import { hostOf } from "./providers.js";
import { withStandInSignatures } from "./signatures.js";
import type { Body, Wire } from "./wires.js";

/**
 * Adds what one provider needs and a generic client leaves out: thought signatures for Gemini, and cache_control for
 * Claude on OpenRouter.
 */
export function adapted(body: Body, wire: Wire, model: Model): Body {
  const isGemini = model.provider === "gemini" || hostOf(model).endsWith(".googleapis.com");
  if (isGemini && wire.name === "chat") return withStandInSignatures(body);
  const isOpenRouter = model.provider === "openrouter" || hostOf(model) === "openrouter.ai";
  const cachesOnRequest = isOpenRouter && /^~?anthropic\//.test(model.name);
  return cachesOnRequest && isWorthCaching(body) && !JSON.stringify(body).includes('"cache_control":')
    ? { ...body, cache_control: { type: "ephemeral" } }
    : body;
}

/** Whether a request will be sent again with more messages. Only then is a cache write worth its higher price. */
export const isWorthCaching = ({ tools, messages, input }: Body): boolean =>
  tools !== undefined || [messages ?? input].flat().some((message) => Object(message).role === "assistant");
