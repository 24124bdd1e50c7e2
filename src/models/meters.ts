import * as z from "zod";
import { total } from "../stats/sums.js";
import type { Usage } from "./prices.js";

/** What a reply shows of its cost and its ending. */
export interface Metered {
  readonly usage: Usage | undefined;
  /** The reply has reached its end, so `usage` is the whole bill. */
  readonly complete: boolean;
  readonly cutOff: boolean;
  /** Set if the model or a filter declined to answer. It holds their explanation, which may be empty. */
  readonly refusal: string | undefined;
}

/** Reads a reply's one JSON value, or the events of its stream. */
export type Meter = (values: readonly unknown[]) => Metered;

export const meterChat: Meter = (values) => {
  const events = parsed(ChatEvent, values);
  const usages = events.flatMap(({ usage }) => usage ?? []);
  const choices = events.flatMap((event) => event.choices?.[0] ?? []);
  const input = latest(usages, (usage) => usage.prompt_tokens);
  // Gemini counts its thinking in the total alone.
  const beyondInput = (latest(usages, (usage) => usage.total_tokens) ?? 0) - (input ?? 0);
  const output = latest(usages, (usage) => usage.completion_tokens);
  const refusal = choices.map(({ message, delta }) => (message ?? delta)?.refusal ?? "").join("");
  return {
    usage: cachedUsage(
      input,
      output === undefined ? undefined : Math.max(output, beyondInput),
      usages.map((usage) => usage.prompt_tokens_details),
    ),
    complete: choices.some((choice) => choice.finish_reason ?? choice.message) || values.includes("[DONE]"),
    cutOff: choices.some((choice) => choice.finish_reason === "length"),
    refusal: refusal || (choices.some((choice) => choice.finish_reason?.startsWith("content_filter")) ? "" : undefined),
  };
};

export const meterMessages: Meter = (values) => {
  const events = parsed(MessagesEvent, values);
  const usages = events.flatMap((event) => event.usage ?? event.message?.usage ?? []);
  const ending = events.map((event) => event.delta ?? event).findLast(({ stop_reason }) => stop_reason);
  const iterations = usages.findLast((usage) => usage.iterations?.length)?.iterations ?? [];
  // The top-level figures leave out the tokens of a compaction, of an advisor model, and of a declined try before a
  // fallback.
  const apart = iterations.filter(({ type }) => type !== "message" && type !== "fallback_message");
  const billed = (figure: (usage: MessagesFigures) => number | null | undefined) => {
    const over = (some: readonly MessagesFigures[]) => total(some.map((each) => figure(each) ?? 0));
    return Math.max((latest(usages, figure) ?? 0) + over(apart), over(iterations));
  };
  const cacheRead = billed((usage) => usage.cache_read_input_tokens);
  const cacheWrite = billed((usage) => usage.cache_creation_input_tokens);
  const forAnHour = billed((usage) => usage.cache_creation?.ephemeral_1h_input_tokens);
  // Here input_tokens leaves the cached tokens out.
  const input = billed((usage) => usage.input_tokens) + cacheRead + cacheWrite;
  const output = billed((usage) => usage.output_tokens);
  const isStated = input > 0 && latest(usages, (usage) => usage.output_tokens) !== undefined;
  const { category, explanation } = ending?.stop_details ?? {};
  return {
    usage: isStated
      ? { input, output, cacheRead, cacheWrite, cacheWrite1h: Math.min(cacheWrite, forAnHour) }
      : undefined,
    complete: events.some(({ type }) => type === "message" || type === "message_stop"),
    cutOff: ending?.stop_reason === "max_tokens",
    refusal: ending?.stop_reason === "refusal" ? (explanation ?? category ?? "") : undefined,
  };
};

export const meterResponses: Meter = (values) => {
  const events = parsed(ResponsesEvent, values);
  const responses = events.map((event) => event.response ?? event);
  const usages = responses.flatMap(({ usage }) => usage ?? []);
  const endedBy = (reason: string) => responses.some(({ incomplete_details }) => incomplete_details?.reason === reason);
  const refusal = responses
    .flatMap(({ output }) => output ?? [])
    .flatMap(({ content }) => content ?? [])
    .findLast((part) => part.refusal)?.refusal;
  return {
    usage: cachedUsage(
      latest(usages, (usage) => usage.input_tokens),
      latest(usages, (usage) => usage.output_tokens),
      usages.map((usage) => usage.input_tokens_details),
    ),
    complete:
      events.some(({ type, status }) => type === "response.completed" || (!type && status === "completed")) ||
      responses.some(({ status }) => status === "incomplete"),
    cutOff: endedBy("max_output_tokens"),
    refusal: refusal ?? (endedBy("content_filter") ? "" : undefined),
  };
};

const parsed = <T>(schema: z.ZodType<T>, values: readonly unknown[]): T[] =>
  values.flatMap((value) => schema.safeParse(value).data ?? []);

/** A stream's figures are totals so far, so the last one counts. Some servers put a 0 for what they do not repeat. */
function latest<T>(stated: readonly T[], figure: (each: T) => number | null | undefined): number | undefined {
  const figures = stated.flatMap((each) => figure(each) ?? []);
  return figures.findLast((each) => each > 0) ?? figures[0];
}

/** A report of zero input tokens is treated as no report. */
const cachedUsage = (
  input: number | undefined,
  output: number | undefined,
  details: readonly z.infer<typeof CacheDetails>[],
): Usage | undefined =>
  input && output !== undefined
    ? {
        input,
        output,
        cacheRead: latest(details, (each) => each?.cached_tokens) ?? 0,
        cacheWrite: latest(details, (each) => each?.cache_write_tokens) ?? 0,
        cacheWrite1h: 0,
      }
    : undefined;

/** An invalid value is treated as missing. */
const orNone = <T>(schema: z.ZodType<T>) => schema.nullish().catch(undefined);
const Count = orNone(z.int().nonnegative());
const Text = orNone(z.string());

const CacheDetails = orNone(z.object({ cached_tokens: Count, cache_write_tokens: Count }));

const ChatMessage = orNone(z.object({ refusal: Text }));
const ChatEvent = z.object({
  choices: orNone(z.array(z.object({ finish_reason: Text, message: ChatMessage, delta: ChatMessage }))),
  usage: orNone(
    z.object({
      prompt_tokens: Count,
      completion_tokens: Count,
      total_tokens: Count,
      prompt_tokens_details: CacheDetails,
    }),
  ),
});

const MessagesFigures = z.object({
  input_tokens: Count,
  output_tokens: Count,
  cache_read_input_tokens: Count,
  cache_creation_input_tokens: Count,
  cache_creation: orNone(z.object({ ephemeral_1h_input_tokens: Count })),
});
type MessagesFigures = z.infer<typeof MessagesFigures>;
const MessagesUsage = orNone(
  MessagesFigures.extend({ iterations: orNone(z.array(MessagesFigures.extend({ type: Text }))) }),
);
const MessagesEnding = z.object({
  stop_reason: Text,
  stop_details: orNone(z.object({ category: Text, explanation: Text })),
});
const MessagesEvent = MessagesEnding.extend({
  type: z.string(),
  usage: MessagesUsage,
  message: orNone(z.object({ usage: MessagesUsage })),
  delta: orNone(MessagesEnding),
});

const Response = z.object({
  status: Text,
  incomplete_details: orNone(z.object({ reason: z.string() })),
  output: orNone(z.array(z.object({ content: orNone(z.array(z.object({ refusal: Text }))) }))),
  usage: orNone(z.object({ input_tokens: Count, output_tokens: Count, input_tokens_details: CacheDetails })),
});
const ResponsesEvent = Response.extend({ type: z.string().optional(), response: orNone(Response) });
