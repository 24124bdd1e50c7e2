import * as z from "zod";
import { valuesOfStored } from "./reply.js";
import type { Body } from "./wires.js";

/**
 * On Chat Completions, Gemini and OpenRouter sign a model's reasoning in fields of their own. They refuse the next tool
 * turn unless those come back, and most clients drop them.
 */
export interface Signatures {
  readonly message: Readonly<Record<string, unknown>>;
  /** The `extra_content` of each tool call. */
  readonly calls: readonly unknown[];
}

export function signaturesIn(reply: string): Signatures | undefined {
  if (!/"(reasoning_details|extra_content)"/.test(reply)) return undefined;
  const choices = valuesOfStored(reply).flatMap((value) => Event.safeParse(value).data?.choices[0] ?? []);
  const pieces = choices.flatMap(({ message, delta }) => message ?? delta ?? []);
  const details = pieces.flatMap((piece) => piece.reasoning_details ?? []);
  const extra = pieces.findLast((piece) => piece.extra_content)?.extra_content;
  const calls: unknown[] = [];
  for (const [position, call] of pieces.flatMap((piece) => piece.tool_calls ?? []).entries())
    if (call.extra_content) calls[call.index ?? position] = call.extra_content;
  return {
    message: {
      ...(details.length > 0 && { reasoning_details: choices.some(({ delta }) => delta) ? joined(details) : details }),
      ...(extra !== undefined && { extra_content: extra }),
    },
    calls,
  };
}

/** A stream sends each block of reasoning in pieces, with its signature in the last. */
function joined(pieces: readonly Detail[]): Detail[] {
  const blocks: Detail[] = [];
  for (const piece of pieces) {
    const last = blocks.at(-1);
    const field = piece.type === "reasoning.summary" ? "summary" : "text";
    if (!last || last.type !== piece.type || last.index !== piece.index || piece.type === "reasoning.encrypted")
      blocks.push({ ...piece });
    else {
      const stated = Object.entries(piece).filter(([, value]) => value);
      Object.assign(last, Object.fromEntries(stated), { [field]: (last[field] ?? "") + (piece[field] ?? "") });
    }
  }
  return blocks;
}

/** An assistant's message with whichever of its reply's signatures it lacks. */
export function withSignatures(message: unknown, signatures: Signatures | undefined): unknown {
  if (!signatures || !isAssistantMessage(message)) return message;
  const calls = message.tool_calls?.map((call, index) => ({
    ...call,
    extra_content: call.extra_content ?? signatures.calls[index],
  }));
  const lacking = Object.entries(signatures.message).filter(([field]) => !message[field]);
  return { ...message, ...Object.fromEntries(lacking), ...(calls && { tool_calls: calls }) };
}

/**
 * Gemini requires a signature on a message's first tool call, and documents this placeholder for calls that it did not
 * make.
 */
export function withStandInSignatures(body: Body): Body {
  if (!Array.isArray(body.messages)) return body;
  const standIn = { message: {}, calls: [{ google: { thought_signature: "skip_thought_signature_validator" } }] };
  return { ...body, messages: body.messages.map((message) => withSignatures(message, standIn)) };
}

const AssistantMessage = z.looseObject({
  role: z.literal("assistant"),
  tool_calls: z.array(z.looseObject({})).nullish(),
});
const isAssistantMessage = (message: unknown): message is z.infer<typeof AssistantMessage> =>
  AssistantMessage.safeParse(message).success;

const Detail = z.looseObject({ text: z.string().nullish(), summary: z.string().nullish().catch(undefined) });
type Detail = z.infer<typeof Detail>;

const Piece = z
  .object({
    reasoning_details: z.array(Detail).nullish(),
    extra_content: z.unknown().optional(),
    tool_calls: z
      .array(z.object({ index: z.int().min(0).max(1000).nullish(), extra_content: z.unknown().optional() }))
      .nullish(),
  })
  .nullish();
const Event = z.object({ choices: z.array(z.object({ message: Piece, delta: Piece })) });
