import type { Model } from "../record/contract.js";
import { hostOf } from "./providers.js";
import { withStandInSignatures } from "./signatures.js";
import type { Body, Wire } from "./wires.js";

/** A request with what its provider needs, and what a client that knows only the common API leaves out. */
export function adapted(body: Body, wire: Wire, model: Model): Body {
  const isGemini = model.provider === "gemini" || hostOf(model).endsWith(".googleapis.com");
  if (isGemini && wire.name === "chat") return withStandInSignatures(body);
  const isOpenRouter = model.provider === "openrouter" || hostOf(model) === "openrouter.ai";
  const cachesOnRequest = isOpenRouter && /^~?anthropic\//.test(model.name);
  return cachesOnRequest && isConversation(body) && !JSON.stringify(body).includes('"cache_control":')
    ? { ...body, cache_control: { type: "ephemeral" } }
    : body;
}

/** A cache write costs more than plain input, so it pays only for a request that will be sent again with more. */
const isConversation = ({ tools, messages, input }: Body): boolean =>
  tools !== undefined || [messages ?? input].flat().some((message) => Object(message).role === "assistant");
