import { setImmediate } from "node:timers/promises";
import * as z from "zod";
import { check } from "../input/json.js";
import type { Job } from "./agent.js";
import { describeThrown, GuestFailure, type GuestLimits, openGuest } from "./guest.js";

/** Runs async guest code, which can reach the host only through the capabilities that it is given. */

/** A host function that guest code may call. If it throws a Refused, the guest's call fails with that message. */
export type Capability = (args: unknown) => Promise<unknown>;

export class Refused extends Error {}

export const capability =
  <T extends readonly unknown[]>(name: string, schema: z.ZodType<T>, use: (...args: T) => unknown): Capability =>
  async (args) => {
    const checked = check(schema, args, (path) => `its argument ${path}`);
    if (!checked.ok) throw new Refused(`${name}: ${checked.error}`);
    return use(...checked.value);
  };

interface GuestRun {
  readonly name: string;
  readonly source: string;
  /** The source of `(exports, given, capabilities) => result`. It may be async. */
  readonly main: string;
  readonly given: unknown;
  readonly capabilities: Readonly<Record<string, Capability>>;
  /** The capabilities that return nothing, and that the guest need not await. If one refuses, the guest fails. */
  readonly oneWay?: readonly string[];
  readonly limits: GuestLimits;
  readonly job: Pick<Job, "clock" | "interrupt">;
}

/** The most calls that a guest may await. With the limits on each run between two calls, this bounds its total time. */
const MAX_WAITS = 1000;

/**
 * Runs the guest, serves its calls one at a time in order, and returns its result. A fault of the guest throws a
 * GuestFailure.
 */
export async function runGuest({
  name,
  source,
  main,
  given,
  capabilities,
  oneWay = [],
  limits,
  job,
}: GuestRun): Promise<unknown> {
  const guest = await openGuest(name, source, driverOf(main), limits);
  guest.call({ start: { given, names: Object.keys(capabilities), oneWay } });
  // A capability may resolve at once, and timers and signals would then never get a turn of the event loop.
  const yieldToEventLoop = async () => {
    await setImmediate();
    job.interrupt.throwIfAborted();
    if (job.clock.signal.aborted) throw new GuestFailure("the attempt's time ran out");
  };
  let turns = 0;
  let waits = 0;
  for (;;) {
    await yieldToEventLoop();
    if (++turns > MAX_WAITS + 1) throw new GuestFailure(`it made over ${MAX_WAITS} calls to the host`);
    guest.proceed();
    const { asks, end } = Turn.safeParse(guest.call({})).data ?? { asks: [] };
    if (asks.length === 0 && !end) throw new GuestFailure("it waits for something that will never come");
    for (const { id, name: asked, args } of asks) {
      const isOneWay = oneWay.includes(asked);
      if (!isOneWay) await yieldToEventLoop();
      if (!isOneWay && ++waits > MAX_WAITS) throw new GuestFailure(`it made over ${MAX_WAITS} calls to the host`);
      try {
        const value = await (Object.hasOwn(capabilities, asked) ? capabilities[asked]?.(args) : undefined);
        if (!isOneWay) guest.call({ reply: { id, value } });
      } catch (error) {
        if (!(error instanceof Refused)) throw error;
        if (isOneWay) throw new GuestFailure(error.message);
        guest.call({ reply: { id, error: error.message } });
      }
    }
    if (end && "error" in end) throw new GuestFailure(describeThrown(end.error, limits));
    if (end) return end.value;
  }
}

const Turn = z.object({
  asks: z.array(z.object({ id: z.number(), name: z.string(), args: z.unknown() })),
  end: z
    .union([z.object({ failed: z.literal(true), error: z.unknown() }), z.object({ value: z.unknown().optional() })])
    .optional(),
});

const driverOf = (main: string): string => `(exported) => {
  const [asks, waiting] = [[], new Map()];
  let [count, end] = [0];
  // Arguments are copied at the call, as the guest may change them before the host reads them.
  const caller = (name, isOneWay) => (...given) => {
    const id = count++;
    if (given.some((each) => each instanceof Promise)) throw new TypeError(name + " was given a promise: await it first");
    while (given.length > 0 && given.at(-1) === undefined) given.pop();
    asks.push({ id, name, args: given.map((each) => (typeof each === "object" ? JSON.parse(JSON.stringify(each)) : each)) });
    return isOneWay ? undefined : new Promise((resolve, reject) => waiting.set(id, { resolve, reject }));
  };
  const described = (error) => (error instanceof Error ? { name: error.name, message: error.message, stack: error.stack } : (error ?? null));
  return ({ start, reply }) => {
    if (start) {
      const capabilities = Object.fromEntries(start.names.map((name) => [name, caller(name, start.oneWay.includes(name))]));
      Promise.resolve()
        .then(() => (${main})(exported, start.given, capabilities))
        .then((value) => (end = { value }), (error) => (end = { failed: true, error: described(error) }));
    } else if (reply) {
      const { resolve, reject } = waiting.get(reply.id);
      waiting.delete(reply.id);
      reply.error === undefined ? resolve(reply.value) : reject(new Error(reply.error));
    } else return { asks: asks.splice(0), end };
  };
}`;

/** The most that guest code may hand over in one piece. */
export const Text = z.string().max(4_000_000);

/** What guest code may send to a model: one user message, or a conversation. */
export const Messages = z
  .union(
    [
      Text.min(1).transform((content) => [{ role: "user" as const, content }]),
      z
        .array(z.object({ role: z.enum(["system", "user", "assistant"]), content: Text.min(1) }))
        .min(1)
        .max(500),
    ],
    "expected a text, or a list of { role, content } with no empty content",
  )
  .refine(
    (messages) =>
      messages.at(-1)?.role === "user" && messages.every(({ role }, index) => role !== "system" || index === 0),
    "expected a system message only at the start, and a user's at the end",
  );
export type Messages = z.infer<typeof Messages>;

export const promptFrom = (messages: Messages) =>
  messages.map(({ role, content }) => {
    const text = content.replaceAll(/\p{Cs}/gu, "\ufffd");
    return role === "system" ? { role, content: text } : { role, content: [{ type: "text" as const, text }] };
  });
