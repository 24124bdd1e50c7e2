import * as z from "zod";
import type { Model } from "../record/contract.js";
import type { Usage } from "./prices.js";

export type Body = Readonly<Record<string, unknown>>;

/** What a reply, or the events of a stream so far, have shown. */
export interface Metered {
  readonly usage?: Usage | undefined;
  /** The reply has reached its end, so `usage` is the whole bill. */
  readonly complete?: boolean | undefined;
  readonly cutOff?: boolean | undefined;
}

/** One provider format. */
export interface Wire {
  readonly name: "chat" | "messages" | "responses";
  readonly path: string;
  /** The request with this output limit, and with whatever makes the provider report its usage. */
  limited(body: Body, limit: number, model: Model): Body;
  /** Folds in a whole reply or one event. Figures are totals, so one that is repeated counts once. */
  meter(seen: Metered, value: unknown): Metered;
}

export const OUTPUT_LIMIT_FIELDS = ["max_tokens", "max_completion_tokens", "max_output_tokens", "n_predict"];

const chat: Wire = {
  name: "chat",
  path: "/chat/completions",
  limited(body, limit, { baseUrl }) {
    // OpenAI's reasoning models refuse max_tokens, and it is the only one that every other server obeys.
    const field = /(^|\.)(openai\.com|azure\.com)$/.test(URL.canParse(baseUrl) ? new URL(baseUrl).hostname : "")
      ? "max_completion_tokens"
      : "max_tokens";
    const options = typeof body.stream_options === "object" ? body.stream_options : {};
    return {
      ...withoutLimits(body),
      [field]: limit,
      ...(body.stream === true && { stream_options: { ...options, include_usage: true } }),
    };
  },
  meter(seen, value) {
    const { choices, usage } = ChatReply.safeParse(value).data ?? {};
    const [choice] = choices ?? [];
    const details = usage?.prompt_tokens_details;
    return {
      usage: usage
        ? cachedUsage(
            usage.prompt_tokens,
            Math.max(usage.completion_tokens, (usage.total_tokens ?? 0) - usage.prompt_tokens),
            details,
          )
        : seen.usage,
      complete: seen.complete || Boolean(choice?.finish_reason ?? choice?.message) || value === "[DONE]",
      cutOff: seen.cutOff || choice?.finish_reason === "length",
    };
  },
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
  meter(seen, value) {
    const event = MessagesEvent.safeParse(value).data;
    const usage = event?.usage ?? event?.message?.usage;
    const before = seen.usage;
    // Here input_tokens leaves the cached tokens out, and a later event may give only some of the figures.
    const cacheRead = usage?.cache_read_input_tokens ?? before?.cacheRead ?? 0;
    const cacheWrite = usage?.cache_creation_input_tokens ?? before?.cacheWrite ?? 0;
    const fresh = usage?.input_tokens ?? (before && before.input - before.cacheRead - before.cacheWrite);
    const output = usage?.output_tokens ?? before?.output;
    const cacheWrite1h = Math.min(
      cacheWrite,
      usage?.cache_creation?.ephemeral_1h_input_tokens ?? before?.cacheWrite1h ?? 0,
    );
    const stopReason = event?.stop_reason ?? event?.delta?.stop_reason;
    return {
      usage:
        fresh === undefined || output === undefined
          ? undefined
          : { input: fresh + cacheRead + cacheWrite, output, cacheRead, cacheWrite, cacheWrite1h },
      complete: seen.complete || event?.type === "message" || event?.type === "message_stop",
      cutOff: seen.cutOff || stopReason === "max_tokens",
    };
  },
};

const responses: Wire = {
  name: "responses",
  path: "/responses",
  limited: (body, limit) => ({ ...withoutLimits(body), max_output_tokens: limit }),
  meter(seen, value) {
    const event = ResponsesEvent.safeParse(value).data;
    const { status, usage, incomplete_details } = event?.response ?? event ?? {};
    const ended =
      event?.type === "response.completed" ||
      (event?.type === undefined && status === "completed") ||
      status === "incomplete";
    return {
      usage: usage ? cachedUsage(usage.input_tokens, usage.output_tokens, usage.input_tokens_details) : seen.usage,
      complete: seen.complete || ended,
      cutOff: seen.cutOff || incomplete_details?.reason === "max_output_tokens",
    };
  },
};

export const WIRES = { chat, messages, responses };

const withoutLimits = (body: Body): Body =>
  Object.fromEntries(Object.entries(body).filter(([field]) => !OUTPUT_LIMIT_FIELDS.includes(field)));

/** Figures that make no sense are taken as none given, and so is a request of no tokens. */
const Count = z.int().nonnegative();
const orNone = <T>(schema: z.ZodType<T>) => schema.nullish().catch(undefined);

const CacheDetails = orNone(z.object({ cached_tokens: orNone(Count), cache_write_tokens: orNone(Count) }));

const cachedUsage = (input: number, output: number, details: z.infer<typeof CacheDetails>): Usage => ({
  input,
  output,
  cacheRead: details?.cached_tokens ?? 0,
  cacheWrite: details?.cache_write_tokens ?? 0,
  cacheWrite1h: 0,
});

const ChatReply = z.object({
  choices: orNone(z.array(z.object({ finish_reason: orNone(z.string()), message: orNone(z.object({})) }))),
  usage: orNone(
    z.object({
      prompt_tokens: Count.positive(),
      completion_tokens: Count,
      total_tokens: orNone(Count),
      prompt_tokens_details: CacheDetails,
    }),
  ),
});

const MessagesUsage = orNone(
  z.object({
    input_tokens: orNone(Count),
    output_tokens: orNone(Count),
    cache_read_input_tokens: orNone(Count),
    cache_creation_input_tokens: orNone(Count),
    cache_creation: orNone(z.object({ ephemeral_1h_input_tokens: orNone(Count) })),
  }),
);

const MessagesEvent = z.object({
  type: z.string(),
  usage: MessagesUsage,
  stop_reason: orNone(z.string()),
  message: orNone(z.object({ usage: MessagesUsage })),
  delta: orNone(z.object({ stop_reason: orNone(z.string()) })),
});

const Response = z.object({
  status: orNone(z.string()),
  incomplete_details: orNone(z.object({ reason: z.string() })),
  usage: orNone(z.object({ input_tokens: Count.positive(), output_tokens: Count, input_tokens_details: CacheDetails })),
});

const ResponsesEvent = Response.extend({ type: z.string().optional(), response: orNone(Response) });
