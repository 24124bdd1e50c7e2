import type { Blobs } from "../../spine/blobs.js";
import { dataOf, type Event, type Events, type StoredRequest } from "./events.js";

type Body = Readonly<Record<string, unknown>>;
/** The started calls, by number. */
export type Calls = ReadonlyMap<number, Events["call.started"]>;

export const callsIn = (events: readonly Event[]): Calls =>
  new Map(dataOf(events, "call.started").map((call) => [call.call, call]));

/** An agent sends its whole conversation on every turn. This stores each message once. */
export class Conversations {
  #recent: { call: number; messages: string[] }[] = [];

  store(call: number, body: Body, blobs: Blobs): StoredRequest {
    const field = listField(body);
    const messages = field ? (body[field] as unknown[]).map((message) => JSON.stringify(message)) : [];
    const shared = this.#recent.map((earlier) => {
      const differs = messages.findIndex((message, index) => message !== earlier.messages[index]);
      return { call: earlier.call, keep: differs === -1 ? messages.length : differs };
    });
    const after = shared.filter(({ keep }) => keep > 0).sort((a, b) => b.keep - a.keep)[0];
    // Some agents hold several conversations at once, so more than the last request is kept.
    this.#recent = [
      { call, messages },
      ...this.#recent.filter((earlier) => earlier.call !== after?.call || after.keep < earlier.messages.length - 2),
    ].slice(0, 8);
    return {
      fields: blobs.put(JSON.stringify(field ? { ...body, [field]: [] } : body)),
      messages: blobs.put(`[${messages.slice(after?.keep).join(",")}]`),
      ...(after && { after }),
    };
  }
}

/** The body of a stored request, whole. */
export function restoreRequest(request: StoredRequest, calls: Calls, blobs: Blobs): Body {
  const body: Body = JSON.parse(blobs.text(request.fields));
  const field = listField(body);
  return field ? { ...body, [field]: messagesOf(request, calls, blobs) } : body;
}

/**
 * A cache of the latest restored requests. Requests are mostly restored in order, and without it each would read all
 * earlier ones again.
 */
const RECENT = new WeakMap<Calls, Map<StoredRequest, readonly unknown[]>>();
const MAX_RECENT = 256;

function messagesOf(request: StoredRequest, calls: Calls, blobs: Blobs): unknown[] {
  const recent = RECENT.get(calls) ?? new Map<StoredRequest, readonly unknown[]>();
  RECENT.set(calls, recent);
  // A set, as the links of a forged spine may run in a circle.
  const unread = new Set<StoredRequest>();
  let link: StoredRequest | undefined = request;
  while (link && !recent.has(link) && !unread.has(link)) {
    unread.add(link);
    link = link.after && calls.get(link.after.call)?.request;
  }
  const messages = [...((link && recent.get(link)) ?? [])];
  for (const { after, messages: added } of [...unread].reverse())
    messages.splice(after?.keep ?? 0, Infinity, ...JSON.parse(blobs.text(added)));
  recent.set(request, [...messages]);
  const [oldest = request] = recent.keys();
  if (recent.size > MAX_RECENT) recent.delete(oldest);
  return messages;
}

const listField = (body: Body): string | undefined => ["messages", "input"].find((field) => Array.isArray(body[field]));
