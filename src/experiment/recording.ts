import type { Caller, RecordedReplies } from "../models/call.js";
import { type Body, OUTPUT_LIMIT_FIELDS } from "../models/wires.js";
import type { Events } from "../record/events.js";
import type { ExperimentRecord } from "../record/record.js";
import { type Calls, callsIn, restoreRequest } from "../record/requests.js";

/** Where a re-executed run differs from its record. */
export interface Difference {
  /** The line of the spine. */
  readonly line: number;
  readonly place: string;
  readonly what: string;
  readonly recorded: string;
  readonly now: string;
}

interface RecordedCall {
  readonly line: number;
  readonly at: string;
  readonly started: Events["call.started"];
  readonly ended: Events["call.ended"];
}

const FINAL = ["answered", "refused", "cut-by-run-cap"];

/** A spine's model replies, each given out once, to the request that got it. */
export class Recording {
  readonly #calls: Calls;
  /** By place. */
  readonly #unplayed = new Map<string, RecordedCall[]>();
  readonly #differences = new Map<string, Difference>();
  readonly #played = new Map<string, number>();

  constructor(private readonly record: ExperimentRecord) {
    this.#calls = callsIn(record.events);
    const steps = new Set(record.steps.map(({ seq }) => seq));
    const lines = new Map<number, number>();
    // Calls that are no steps count only once their attempt has ended. A resume starts that attempt afresh.
    const open = new Map<string, RecordedCall[]>();
    const add = (to: Map<string, RecordedCall[]>, recordedCall: RecordedCall) => {
      const calls = to.get(recordedCall.ended.place) ?? [];
      to.set(recordedCall.ended.place, calls);
      calls.push(recordedCall);
    };
    for (const { type, data, seq, at } of record.events) {
      if (type === "call.started") lines.set(data.call, seq);
      if (type === "experiment.resumed") open.clear();
      if (type === "attempt.worked" || type === "role.answered") {
        for (const recordedCall of open.get(data.place) ?? []) add(this.#unplayed, recordedCall);
        open.delete(data.place);
      }
      const started = type === "call.ended" && FINAL.includes(data.result) && this.#calls.get(data.call);
      if (started)
        add(steps.has(seq) ? this.#unplayed : open, { line: lines.get(data.call) ?? seq, at, started, ended: data });
    }
  }

  /** After a difference, the run's requests are refused, which ends it. */
  readonly play: RecordedReplies = (caller, body, onChunk) => {
    const recordedCall = this.#differences.has(caller.place) ? undefined : this.#take(caller, body);
    if (!recordedCall) {
      const problem = "The record holds no reply to this request.";
      // With no cause, it is not taken for a request that a provider rejected, which would stop the pass.
      const text = JSON.stringify({ error: { message: problem } });
      return { status: 400, headers: {}, text, recorded: { result: "refused", cause: undefined, problem } };
    }
    const { status, response, result, cause, problem } = recordedCall.ended;
    const text = this.record.blobs.text(response);
    const isStream = status === 200 && body.stream === true;
    if (isStream) onChunk?.(Buffer.from(text));
    const headers = { "content-type": isStream ? "text/event-stream" : "application/json" };
    return { status, headers, text, recorded: { result: result === "refused" ? result : "answered", cause, problem } };
  };

  /** How many requests of a run were as recorded, and the first that was not. Ask once the run has ended. */
  resultAt(place: string): { requests: number; difference: Difference | undefined } {
    const [left] = this.#unplayed.get(place) ?? [];
    const unasked = left && {
      line: left.line,
      place,
      what: this.#nameOf(left.started),
      recorded: "it was made",
      now: "it is not",
    };
    return { requests: this.#played.get(place) ?? 0, difference: this.#differences.get(place) ?? unasked };
  }

  #take(caller: Caller, body: Body): RecordedCall | undefined {
    const { place, attempt, role } = caller;
    const unplayed = this.#unplayed.get(place) ?? [];
    const now = normalised(body, new Date().toISOString());
    let first: Difference | undefined;
    // Another program may send its requests in another order.
    for (const [index, recordedCall] of unplayed.entries()) {
      if (recordedCall.started.attempt !== attempt || recordedCall.started.role !== role) continue;
      const found = firstDifference(
        normalised(restoreRequest(recordedCall.started.request, this.#calls, this.record.blobs), recordedCall.at),
        now,
        "",
      );
      if (!found) {
        unplayed.splice(index, 1);
        this.#played.set(place, (this.#played.get(place) ?? 0) + 1);
        return recordedCall;
      }
      first ??= { ...found, line: recordedCall.line, place, what: `${this.#nameOf(caller)}, at ${found.what}` };
    }
    this.#differences.set(
      place,
      first ?? { line: 0, place, what: this.#nameOf(caller), recorded: "there was none", now: "it is made" },
    );
    return undefined;
  }

  #nameOf({ place, attempt, role }: Pick<Events["call.started"], "place" | "attempt" | "role">): string {
    return `request ${(this.#played.get(place) ?? 0) + 1}, by the ${role}${attempt ? ` in attempt ${attempt}` : ""}`;
  }
}

/**
 * Request fields that are not compared: the output limits, which depend on the budget, and ids that change each time a
 * program starts.
 */
const IGNORED_FIELDS: readonly string[] = [
  ...OUTPUT_LIMIT_FIELDS,
  "metadata",
  "client_metadata",
  "prompt_cache_key",
  "user",
];

/** Without what differs between two runs of the same thing: the day, random ids, private folders and timings. */
function normalised(body: Body, at: string): unknown {
  const kept = Object.fromEntries(Object.entries(body).filter(([field]) => !IGNORED_FIELDS.includes(field)));
  return JSON.parse(JSON.stringify(kept), (_key, value) =>
    typeof value !== "string"
      ? value
      : value
          .replaceAll(at.slice(0, 10), "<today>")
          .replaceAll(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, "<id>")
          .replaceAll(/\/ralph-[\w-]{1,40}\/(j\w{6}\/)?(room|work)-\w{6}/g, "/<room>")
          .replaceAll(
            /(?<=duration_ms:? )[\d.]+|(?<![\w.])\d+(\.\d+)? ?ms\b|(?<![\w.])\d+\.\d+ ?(s|seconds)\b|(?<=Wall time: )\d+ seconds|(?<=Chunk ID: )\w+/g,
            "<time>",
          ),
  );
}

function firstDifference(
  was: unknown,
  now: unknown,
  path: string,
): Pick<Difference, "what" | "recorded" | "now"> | undefined {
  if (typeof was === "object" && typeof now === "object" && was && now) {
    for (const key of new Set([...Object.keys(was), ...Object.keys(now)])) {
      const found = firstDifference(
        Reflect.get(was, key),
        Reflect.get(now, key),
        Array.isArray(was) ? `${path}[${key}]` : `${path}${path && "."}${key}`,
      );
      if (found) return found;
    }
    return undefined;
  }
  if (was === now) return undefined;
  const a = JSON.stringify(was) ?? "nothing";
  const b = JSON.stringify(now) ?? "nothing";
  let same = 0;
  while (same < a.length && a[same] === b[same]) same += 1;
  const from = Math.max(0, same - 40);
  const around = (text: string) =>
    `${from > 0 ? "..." : ""}${text.slice(from, from + 200)}${text.length > from + 200 ? "..." : ""}`;
  return { what: path, recorded: around(a), now: around(b) };
}
