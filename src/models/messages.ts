import * as z from "zod";
import type { StoredRequest } from "../record/events.js";
import { isStoredStream, valuesOfStored } from "./reply.js";

interface PlainMessage {
  readonly role: string;
  readonly text: string;
}

/** The messages of a request, in any of the three formats, as role and text. */
export function messagesOf(body: Readonly<Record<string, unknown>>): PlainMessage[] {
  const list = body.messages ?? body.input ?? [];
  const system = body.system ?? body.instructions;
  return [
    ...(system ? [{ role: "system", text: textIn(system) }] : []),
    ...(Array.isArray(list) ? list : [list]).map(plainMessage),
  ];
}

/**
 * The messages that are not the model's own, and that the request before did not hold. A request that is stored as
 * edits may have moved its messages. Any other is compared position by position, as in format 1.
 */
export function newMessages(
  stored: StoredRequest,
  sent: readonly PlainMessage[],
  before: readonly PlainMessage[],
): PlainMessage[] {
  const isInput = ({ role }: PlainMessage) => role !== "assistant";
  if (!("edits" in stored))
    return sent.filter((message, index) => isInput(message) && message.text !== before[index]?.text);
  const unmatched = new Map<string, number>();
  for (const { text } of before.filter(isInput)) unmatched.set(text, (unmatched.get(text) ?? 0) + 1);
  return sent.filter(isInput).filter(({ text }) => {
    const left = unmatched.get(text) ?? 0;
    unmatched.set(text, left - 1);
    return left <= 0;
  });
}

/** Restored requests share their messages, so each is read once. */
const PLAIN = new WeakMap<object, PlainMessage>();

function plainMessage(message: unknown): PlainMessage {
  const isObject = typeof message === "object" && message !== null;
  const plain = (isObject && PLAIN.get(message)) || { role: roleOf(message), text: textIn(message) };
  if (isObject) PLAIN.set(message, plain);
  return plain;
}

/** What a stored reply says, streamed or not. */
export function replyText(stored: string): string {
  const streamed = isStoredStream(stored);
  const values = valuesOfStored(stored);
  // A Responses stream ends with the whole reply, which its earlier events would repeat.
  const whole = values.findLast((value) => Whole.safeParse(value).success);
  return streamed
    ? whole
      ? textIn(whole)
      : values.map((value) => (typeof value === "string" ? "" : textIn(value, ""))).join("")
    : textIn(values[0]) || stored;
}

/** On Responses, a call, its result and reasoning are items with no role. */
function roleOf(message: unknown): string {
  const { role, type } = Message.safeParse(message).data ?? {};
  if (role || !type) return role ?? "user";
  return type.endsWith("_output") ? "tool" : /^reasoning$|_call$/.test(type) ? "assistant" : "user";
}

const Message = z.object({ role: z.string().optional(), type: z.string().optional() });
const Whole = z.object({ response: z.object({ output: z.array(z.unknown()).min(1) }) });

const HOLDERS = [
  "response",
  "output",
  "choices",
  "message",
  "delta",
  "content_block",
  "content",
  "text",
  "partial_json",
  "tool_calls",
  "function",
];

function textIn(value: unknown, separator = "\n"): string {
  if (typeof value === "string") return value;
  if (typeof value !== "object" || value === null) return "";
  const joined = (parts: unknown[]) =>
    parts
      .map((part) => textIn(part, separator))
      .filter(Boolean)
      .join(separator);
  if (Array.isArray(value)) return joined(value);
  const fields = value as Record<string, unknown>;
  const input =
    typeof fields.input === "object" && fields.input
      ? JSON.stringify(fields.input).replace(/^\{\}$/, "")
      : fields.input;
  const call = [typeof fields.name === "string" && `[calls ${fields.name}] `, fields.arguments ?? input]
    .filter((part) => typeof part === "string")
    .join("");
  return joined([...HOLDERS.map((holder) => fields[holder]), call]);
}
