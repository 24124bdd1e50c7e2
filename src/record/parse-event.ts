import * as z from "zod";
import type { SpineEvent } from "../../spine/chain.js";
import { SpineError } from "../../spine/error.js";
import { InputError } from "../input/error.js";
import { check } from "../input/json.js";
import { type Event, type Events, SCHEMAS } from "./events.js";
import { upgraded } from "./format-1/upgrade.js";

/** The format that new spines have. format-1/ reads the one before. */
export const FORMAT = 2;

/** Reads one spine's events in order, in any format that has been released. */
export class EventReader {
  format = FORMAT;

  /**
   * The line as today's format has it, and its event. A line that is no step, and of a type that this version does not
   * know, has no event: it stays on the spine and means nothing here.
   */
  read(stored: SpineEvent): { line: SpineEvent; event: Event | undefined } {
    if (stored.type === "experiment.started") this.format = formatOf(stored);
    const line = this.format === 1 ? upgraded(stored) : stored;
    return { line, event: parseEvent(line) };
  }
}

function formatOf({ data: { format } }: SpineEvent): number {
  if (format === 1 || format === FORMAT) return format;
  throw new InputError(
    `This spine has format ${JSON.stringify(format)}, and this version reads formats up to ${FORMAT}. Upgrade ralph-spine.`,
  );
}

export function parseEvent({ type, seq, at, data }: SpineEvent): Event | undefined {
  const key = typeof data.key === "string" ? data.key : undefined;
  if (Object.hasOwn(SCHEMAS, type))
    return { type, seq, at, key, data: validAt(seq, type, schemaOf(type as keyof Events, seq), data) } as Event;
  return key === undefined ? undefined : { type: "method.step", seq, at, key, data: { name: type, result: data } };
}

/** What a line holds, checked against its schema. */
export function validAt<T>(line: number, type: string, schema: z.ZodType<T>, data: unknown): T {
  const parsed = schema.safeParse(data);
  if (parsed.success) return parsed.data;
  // `check` gives a readable error, but is too slow to run on every event.
  const checked = check(schema, data);
  if (checked.ok) return checked.value;
  throw new SpineError("damaged", `line ${line} is not a valid ${type} event: ${checked.error}`);
}

/** A compiled schema is several times as quick. Compiling it pays only on a long spine. */
function schemaOf(type: keyof Events, seq: number): z.ZodType {
  if (seq < 1000) return SCHEMAS[type];
  COMPILED[type] ??= z.compile(SCHEMAS[type]);
  return COMPILED[type];
}

const COMPILED: { [T in keyof Events]?: z.ZodType } = {};
