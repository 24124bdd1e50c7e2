import type { Blobs } from "../../spine/blobs.js";
import { SpineError } from "../../spine/error.js";
import { jsonIn } from "../input/json.js";
import { dataOf, type Event, type Events, type StoredRequest } from "./events.js";
import { applyEdits, Edits, editsBetween, Parts } from "./request-edits.js";

type Body = Readonly<Record<string, unknown>>;
/** The started calls, by number. */
export type Calls = ReadonlyMap<number, Events["call.started"]>;

export const callsIn = (events: readonly Event[]): Calls =>
  new Map(dataOf(events, "call.started").map((call) => [call.call, call]));

interface Sent {
  readonly call: number;
  readonly parts: Parts;
}

/** Some agents hold several conversations at once, so more than the last request is kept. */
const MAX_CONVERSATIONS = 32;
/** Whole messages are easier to read than edits, so edits must save this many characters. */
const MIN_SAVING = 512;

/** An agent sends its whole conversation on every turn. This stores only what a recent request did not hold. */
export class Conversations {
  #recent: Sent[] = [];

  store(call: number, body: Body, blobs: Blobs): StoredRequest {
    const field = listField(body);
    const fields = JSON.stringify(field ? { ...body, [field]: [] } : body);
    const messages = field ? (body[field] as unknown[]).map((message) => JSON.stringify(message)) : [];
    const parts = new Parts([fields, ...messages]);

    const { earlier, score: keep } = this.#best(({ texts }) => {
      const differs = messages.findIndex((message, index) => message !== texts[index + 1]);
      return differs === -1 ? messages.length : differs;
    });
    const added = `[${messages.slice(keep).join(",")}]`;
    const hasSameFields = earlier?.parts.texts[0] === fields;
    const onlyAppends = hasSameFields && keep === earlier.parts.texts.length - 1;
    const closest = onlyAppends ? undefined : this.#best((other) => parts.sharedWith(other)).earlier;
    const edits = closest && JSON.stringify(editsBetween(closest.parts, parts));

    if (edits && edits.length + MIN_SAVING < added.length + (hasSameFields ? 0 : fields.length)) {
      this.#remember({ call, parts }, closest);
      return { edits: blobs.put(edits), of: closest.call };
    }
    this.#remember({ call, parts }, earlier);
    return {
      fields: blobs.put(fields),
      messages: blobs.put(added),
      ...(earlier && { after: { call: earlier.call, keep } }),
    };
  }

  /** The latest of the recent requests with the highest score, if that is above zero. */
  #best(scoreOf: (parts: Parts) => number): { earlier?: Sent; score: number } {
    const scored = this.#recent.map((earlier) => ({ earlier, score: scoreOf(earlier.parts) }));
    return scored.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score)[0] ?? { score: 0 };
  }

  #remember(sent: Sent, continued: Sent | undefined): void {
    const replaced = continued && isReplacedBy(continued.parts, sent.parts) ? continued : undefined;
    this.#recent = [sent, ...this.#recent.filter((earlier) => earlier !== replaced)].slice(0, MAX_CONVERSATIONS);
  }
}

/** Whether the later request holds so nearly all of the earlier one that it serves as well to compare with. */
function isReplacedBy(earlier: Parts, later: Parts): boolean {
  const lost = earlier.texts.filter((text) => !later.positions.has(text));
  if (lost.length === 0) return true;
  return lost.length <= 3 && earlier.sharedWith(earlier) - earlier.sharedWith(later) < MIN_SAVING;
}

/** The earlier call that a stored request refers to. */
export const earlierCallOf = (request: StoredRequest): number | undefined =>
  "edits" in request ? request.of : request.after?.call;

/** The body of a stored request, whole. Its messages are shared with other restored requests: do not change them. */
export function restoreRequest(request: StoredRequest, calls: Calls, blobs: Blobs): Body {
  const [fields, ...messages] = restoreParts(request, calls, blobs);
  if (typeof fields !== "object" || fields === null) throw new SpineError("damaged", "a request has no fields");
  const field = listField(fields as Body);
  return field ? { ...fields, [field]: messages } : { ...fields };
}

/** A stored request's fields, and then its messages. A message that an earlier request held is the same object again. */
export const restoreParts = (request: StoredRequest, calls: Calls, blobs: Blobs): unknown[] =>
  partsOf(request, calls, blobs).map(parsed);

/** The fields or one message of a restored request. It is parsed once, however many requests hold it. */
interface Part {
  readonly json: string;
  /** The blob that holds just this part. */
  readonly blob?: string;
  value?: unknown;
}

function parsed(part: Part): unknown {
  try {
    part.value ??= JSON.parse(part.json);
  } catch {
    throw new SpineError("damaged", "a part of a request is not JSON");
  }
  return part.value;
}

/**
 * A cache of the latest restored requests. Requests are mostly restored in order, and without it each would read all
 * earlier ones again.
 */
const RECENT = new WeakMap<Calls, Map<StoredRequest, readonly Part[]>>();
const MAX_RECENT = 256;

function partsOf(request: StoredRequest, calls: Calls, blobs: Blobs): readonly Part[] {
  const recent = RECENT.get(calls) ?? new Map<StoredRequest, readonly Part[]>();
  RECENT.set(calls, recent);
  // A set, as the links of a forged spine may run in a circle.
  const unread = new Set<StoredRequest>();
  let link: StoredRequest | undefined = request;
  while (link && !recent.has(link) && !unread.has(link)) {
    unread.add(link);
    link = calls.get(earlierCallOf(link) ?? -1)?.request;
  }
  let parts = (link && recent.get(link)) ?? [];
  for (const stored of [...unread].reverse()) parts = partsAfter(parts, stored, blobs);
  recent.set(request, parts);
  const [oldest = request] = recent.keys();
  if (recent.size > MAX_RECENT) recent.delete(oldest);
  return parts;
}

function partsAfter(earlier: readonly Part[], stored: StoredRequest, blobs: Blobs): Part[] {
  if ("edits" in stored) {
    const edits = jsonIn(blobs.text(stored.edits), Edits);
    if (!edits) throw new SpineError("damaged", `blobs/${stored.edits.blob} is not a list of a request's edits`);
    return applyEdits(earlier, edits);
  }
  const added: unknown[] = JSON.parse(blobs.text(stored.messages));
  const { blob } = stored.fields;
  const fields: Part = earlier[0]?.blob === blob ? earlier[0] : { json: blobs.text(stored.fields), blob };
  return [fields].concat(
    earlier.slice(1, 1 + (stored.after?.keep ?? 0)),
    added.map((value) => ({ json: JSON.stringify(value), value })),
  );
}

const listField = (body: Body): string | undefined => ["messages", "input"].find((field) => Array.isArray(body[field]));
