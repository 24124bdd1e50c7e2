import { createHash } from "node:crypto";
import * as z from "zod";
import type { WireName } from "../record/contract.js";
import type { Events } from "../record/events.js";
import { mostTokensIn } from "./prices.js";
import { type Signatures, signaturesIn, withSignatures } from "./signatures.js";
import { type Body, OUTPUT_LIMIT_FIELDS } from "./wires.js";

/** What an answered call has shown about the messages that it sent. */
interface EarlierCall {
  /** Its input and output tokens, if the provider counted all that was sent. */
  readonly tokens: number | undefined;
  /** The hash of its API and of all its other fields. */
  readonly settings: string;
  /** The hashes of its tools and of the parts of its system prompt. */
  readonly parts: ReadonlySet<string>;
  /** The reasoning signatures in its reply. */
  readonly signatures: Signatures | undefined;
}

interface ContinuedRequest {
  /** The request, with the signatures of earlier replies put back. */
  readonly body: Body;
  /** An upper bound on its input tokens. Infinity if it does not continue an earlier call. */
  readonly inputBound: number;
  learn(ended: Events["call.ended"], reply: () => string): void;
}

/**
 * Remembers one agent's calls. For a request that continues one, it gives a tighter bound on the input tokens, and
 * restores the reasoning signatures.
 */
export class History {
  /** By the hash of all of a call's messages. */
  readonly #known = new Map<string, EarlierCall>();

  continued(body: Body, wire: WireName): ContinuedRequest {
    const listField = wire === "responses" ? "input" : "messages";
    const { [listField]: messages, system, instructions, tools, ...fields } = body;
    const list = [messages ?? []].flat();
    const parts = Object.entries({ system, instructions, tools }).flatMap(([name, field]) =>
      [field ?? []].flat().map((part, index) => ({ part, hash: digest([name, index, part]) })),
    );
    const settings = digest([
      wire,
      Boolean(tools),
      Object.entries(fields).filter(([field]) => !NOT_INPUT.includes(field)),
    ]);
    let prefix = "";
    const known = list.map((message) => {
      prefix = digest([prefix, message]);
      return this.#known.get(prefix);
    });

    const last = known.findLastIndex((each) => each?.tokens !== undefined && each.settings === settings);
    const earlier = known[last];
    // A deferred tool was sent but not counted as input, and any later message may load it. So count it as new.
    const changed = parts.filter(({ part, hash }) => !earlier?.parts.has(hash) || isDeferred(part));
    const added = [list.slice(last + 1), changed.map(({ part }) => part)];
    // An assistant message gets the signatures of the call whose messages end just before it.
    const signed = list.map((message, index) => withSignatures(message, known[index - 1]?.signatures));
    return {
      body: wire === "chat" && Array.isArray(messages) && tools ? { ...body, messages: signed } : body,
      inputBound: earlier?.tokens ? earlier.tokens + mostTokensIn(JSON.stringify(added)) : Infinity,
      learn: ({ result, estimated, wordsSent, spend }, reply) => {
        if (result !== "answered") return;
        this.#known.set(prefix, {
          // Output counts too: the reply's thinking is sent back encrypted, and may have more tokens than bytes.
          tokens: estimated || wordsSent ? undefined : spend.inputTokens + spend.outputTokens,
          settings,
          parts: new Set(parts.map(({ hash }) => hash)),
          signatures: tools ? signaturesIn(reply()) : undefined,
        });
      },
    };
  }
}

const NOT_INPUT = [...OUTPUT_LIMIT_FIELDS, "metadata", "client_metadata", "prompt_cache_key", "cache_control"];

const isDeferred = (tool: unknown): boolean => JSON.stringify(tool).includes('"defer_loading":true');

const digest = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value, withoutCacheMarks)).digest("hex");

/**
 * A JSON replacer that ignores cache_control. Clients move it between requests, and turn a text into a block in order
 * to attach it.
 */
function withoutCacheMarks(key: string, value: unknown): unknown {
  if (key === "cache_control" && CacheMark.safeParse(value).success) return undefined;
  return (key === "content" && Array.isArray(value) && OneText.safeParse(value).data?.[0].text) || value;
}

const CacheMark = z.strictObject({
  type: z.literal("ephemeral"),
  ttl: z.string().max(8).optional(),
  scope: z.string().max(8).optional(),
});
const OneText = z.tuple([
  z.strictObject({ type: z.literal("text"), text: z.string(), cache_control: CacheMark.optional() }),
]);
