import * as z from "zod";
import type { Blobs } from "../../../spine/blobs.js";
import { jsonIn } from "../../input/json.js";
import { grouped } from "../../stats/grouped.js";
import type { Contract } from "../contract.js";
import type { Event, Events } from "../events.js";
import { type Calls, restoreParts } from "../requests.js";
import type { Spend } from "../spend.js";
import type { SoughtPart } from "./part-search.js";
import { priceOfModel, priceOfTokens } from "./price.js";
import { type Held, RequestReader } from "./request-reader.js";
import { inputOf, type ToolCall, type ToolResult } from "./tool-calls.js";

export interface ToolUse {
  readonly call: ToolCall;
  result?: ToolResult;
  /** The agent reported that it failed, outside its requests. */
  readonly isKnownToFail?: boolean;
}

export interface AttemptTurns {
  /** The tool calls of each reply that had any. */
  readonly turns: readonly (readonly ToolUse[])[];
  /** All replies, with tool calls or without. */
  readonly replies: number;
  /** The agent's paid calls, each with the pieces of the harness that its request held. */
  readonly paid: readonly { spend: Spend; held: readonly (Held & { usd: number | null })[] }[];
}

/** A run's model replies and tool actions, by the attempt that they belong to. */
export const eventsByAttempt = (events: readonly Event[], calls: Calls) =>
  grouped(events, ({ type, data }) =>
    type === "call.ended" ? calls.get(data.call)?.attempt : type === "tool.used" ? data.attempt : undefined,
  );

/**
 * Reads the events of one attempt. Tools that we run are events. A program runs its own, which show in its next
 * request, so those of its very last reply are not known.
 */
export function turnsOf(
  events: readonly Event[],
  worked: Events["attempt.worked"],
  sought: readonly SoughtPart[],
  { calls, blobs, contract }: { calls: Calls; blobs: Blobs; contract: Contract },
): AttemptTurns {
  const reader = new RequestReader(sought);
  const failed = new Set(worked.failedCalls && jsonIn(blobs.text(worked.failedCalls), z.array(z.string())));
  const recorded: ToolUse[][] = [];
  const requested: ToolUse[][] = [];
  const open = new Map<string, ToolUse>();
  const paid: AttemptTurns["paid"][number][] = [];

  for (const { type, data } of events) {
    if (type === "tool.used") {
      const call = { id: "", name: data.tool, input: inputOf(blobs.text(data.input)) };
      const text = blobs.text(data.output);
      recorded.at(-1)?.push({ call, result: { id: "", text } });
    }
    const started = type === "call.ended" ? calls.get(data.call) : undefined;
    if (type !== "call.ended" || started?.role !== "agent") continue;

    const request = reader.read(restoreParts(started.request, calls, blobs));
    const uses = request.calls.map((call): ToolUse => ({ call, isKnownToFail: failed.has(call.id) }));
    if (uses.length > 0) requested.push(uses);
    // A call that a layer or the monitor blocked is no event.
    if (recorded.at(-1)?.length === 0) recorded.splice(-1, 1, uses);
    if (data.result === "answered") recorded.push([]);
    for (const use of uses) open.set(use.call.id, use);
    for (const result of request.results) {
      Object.assign(open.get(result.id) ?? {}, { result });
      open.delete(result.id);
    }

    const { spend } = data;
    if (spend.inputTokens === 0) continue;
    const price = priceOfModel(started.model, contract);
    const priced = (held: Held) => priceOfTokens(held.tokens, held.offset / request.length, spend, price);
    paid.push({ spend, held: request.held.map((held) => ({ ...held, usd: priced(held) })) });
  }
  const isOurs = events.some(({ type }) => type === "tool.used");
  return { turns: isOurs ? recorded.filter((uses) => uses.length > 0) : requested, replies: recorded.length, paid };
}
