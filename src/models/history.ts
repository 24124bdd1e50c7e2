import { createHash } from "node:crypto";
import * as z from "zod";
import type { WireName } from "../record/contract.js";
import type { Events } from "../record/events.js";
import { mostTokensIn } from "./prices.js";
import { type Signatures, signaturesIn, withSignatures } from "./signatures.js";
import { type Body, OUTPUT_LIMIT_FIELDS } from "./wires.js";

/** What an answered call has shown about the messages that it sent. */
interface Known {
  /** Its input and output tokens, if the provider counted all that was sent. */
  readonly tokens: number | undefined;
  /** The hash of its API and of all its other fields. */
  readonly settings: string;
  /** The hashes of its tools and of the parts of its system prompt. */
  readonly parts: ReadonlySet<string>;
  /** Those of its reply. */
  readonly signatures: Signatures | undefined;
}

export interface Continued {
  /** The request, with the signatures of earlier replies put back. */
  readonly body: Body;
  /** Its input is at most this many tokens. Infinity where it goes on from no earlier call. */
  readonly inputBound: number;
  learn(ended: Events["call.ended"], reply: () => string): void;
}

/** What one agent's earlier calls tell about a request that begins with all of their messages. */
export class History {
  /** By the hash of all of a call's messages. */
  readonly #known = new Map<string, Known>();

  continued(body: Body, wire: WireName): Continued {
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
    // A deferred tool was sent and not counted, and any later message may load it.
    const changed = parts.filter(({ part, hash }) => !earlier?.parts.has(hash) || isDeferred(part));
    const added = [list.slice(last + 1), changed.map(({ part }) => part)];
    // Each reply follows the messages that it answered.
    const signed = list.map((message, index) => withSignatures(message, known[index - 1]?.signatures));
    return {
      body: wire === "chat" && Array.isArray(messages) && tools ? { ...body, messages: signed } : body,
      inputBound: earlier?.tokens ? earlier.tokens + mostTokensIn(JSON.stringify(added)) : Infinity,
      learn: ({ result, estimated, wordsSent, spend }, reply) => {
        if (result !== "answered") return;
        this.#known.set(prefix, {
          // The reply's thinking comes back encrypted, and its size in bytes then need not bound its tokens.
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

/** A client moves its cache marks from one request to the next, and turns a text into a block in order to mark it. */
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
