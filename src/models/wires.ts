import * as z from "zod";
import type { Model, WireName } from "../record/contract.js";
import { type Meter, meterChat, meterMessages, meterResponses } from "./meters.js";
import { hostOf } from "./providers.js";

export type Body = Readonly<Record<string, unknown>>;

/** One provider API. */
export interface Wire {
  readonly name: WireName;
  readonly path: string;
  /** The request with this output limit, and with whatever makes the provider report its usage. */
  limited(body: Body, limit: number, model: Model): Body;
  readonly meter: Meter;
}

export const OUTPUT_LIMIT_FIELDS = ["max_tokens", "max_completion_tokens", "max_output_tokens", "n_predict"];

const chat: Wire = {
  name: "chat",
  path: "/chat/completions",
  limited(body, limit, model) {
    // OpenAI's reasoning models refuse max_tokens, and it is the only one that every other server obeys.
    const field = /(^|\.)(openai\.com|azure\.com)$/.test(hostOf(model)) ? "max_completion_tokens" : "max_tokens";
    const options = typeof body.stream_options === "object" ? body.stream_options : {};
    return {
      ...withoutLimits(body),
      [field]: limit,
      ...(body.stream === true && { stream_options: { ...options, include_usage: true } }),
    };
  },
  meter: meterChat,
};

const messages: Wire = {
  name: "messages",
  path: "/messages",
  limited(body, limit) {
    const { thinking, ...rest } = withoutLimits(body);
    const budget = z.looseObject({ budget_tokens: z.number() }).safeParse(thinking).data;
    if (!budget || budget.budget_tokens < limit) return { ...withoutLimits(body), max_tokens: limit };
    // The thinking budget must be under the limit, and at least 1,024.
    return { ...rest, max_tokens: limit, ...(limit > 1024 && { thinking: { ...budget, budget_tokens: limit - 1 } }) };
  },
  meter: meterMessages,
};

const responses: Wire = {
  name: "responses",
  path: "/responses",
  limited: (body, limit) => ({ ...withoutLimits(body), max_output_tokens: limit }),
  meter: meterResponses,
};

export const WIRES = { chat, messages, responses };

const withoutLimits = (body: Body): Body =>
  Object.fromEntries(Object.entries(body).filter(([field]) => !OUTPUT_LIMIT_FIELDS.includes(field)));
