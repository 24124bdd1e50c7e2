import type * as z from "zod";
import type { BlobRef } from "../../spine/blobs.js";
import type { Decision, DecisionType } from "./decisions.js";
import { type Event, SCHEMAS } from "./events.js";
import { validAt } from "./parse-event.js";

/** A kind of step that a method defines for itself, such as reading a file or checking a proposal. */
export interface StepType<T extends object = object> {
  /** The type of its events. */
  readonly name: string;
  readonly schema: z.ZodType<T>;
  /** The fields, at any depth, that may quote code or an answer. A redacted copy blanks them. */
  readonly freeText?: readonly string[];
  /** The blobs that a redacted copy keeps, as its report needs them. */
  keptBlobs?(result: T): readonly BlobRef[];
}

export function defineStep<T extends object>(
  name: string,
  schema: z.ZodType<T>,
  redaction: Pick<StepType<T>, "freeText" | "keptBlobs"> = {},
): StepType<T> {
  refuseCoreName(name);
  return { name, schema, ...redaction };
}

/** A step with such a name would be read as a run, a verdict or a decision. */
export function refuseCoreName(name: string): void {
  if (Object.hasOwn(SCHEMAS, name))
    throw new Error(`"${name}" is an event of the spine itself. Name the step otherwise.`);
}

/** The step's result, if the event is one of this type. */
export const resultIn = <T extends object>(event: Event, { name, schema }: StepType<T>): T | undefined =>
  event.type === "method.step" && event.data.name === name
    ? validAt(event.seq, name, schema, event.data.result)
    : undefined;

export const resultsOf = <T extends object>(events: readonly Event[], type: StepType<T>): T[] =>
  events.flatMap((event) => resultIn(event, type) ?? []);

/** The decision, if the event is one of this kind. */
export const decisionIn = <D extends Decision>(event: Event, type: DecisionType<D>): D | undefined =>
  event.type === "decision.made" && event.data.decision.kind === type.shape.kind.value
    ? validAt(event.seq, event.type, type, event.data.decision)
    : undefined;

export const decisionsOf = <D extends Decision>(events: readonly Event[], type: DecisionType<D>): D[] =>
  events.flatMap((event) => decisionIn(event, type) ?? []);

export type ResultOf<S> = S extends StepType<infer T> ? T : never;
