import * as z from "zod";

/**
 * A decision says why with a code and its facts, and a report makes the sentence. So a sentence can be reworded without
 * changing any replay. Quoted text, such as an error that a step recorded, goes in a fact named `text`.
 */

/** A sentence from a spine of format 1. It is shown as it was stored, and a replay takes it for any reason. */
export const StoredSentence = z.object({
  code: z.literal("format-1"),
  text: z.string(),
  meaning: z.string().optional(),
});
export type StoredSentence = z.infer<typeof StoredSentence>;

/** A reason's code. A stored sentence has one only where a report acts on it. */
export const codeOfReason = (
  reason: { code: string; meaning?: string | undefined } | null | undefined,
): string | undefined => reason?.meaning ?? reason?.code;

export interface WithFacts<Facts> {
  readonly facts: z.ZodRawShape;
  words(facts: Facts): string;
}

type Wordings = Readonly<Record<string, string | WithFacts<never>>>;

type ReasonIn<T extends Wordings> =
  | StoredSentence
  | { [Code in keyof T]: { code: Code } & (T[Code] extends WithFacts<infer Facts> ? Facts : unknown) }[keyof T];

export const withFacts = <Shape extends z.ZodRawShape>(
  facts: Shape,
  words: (facts: z.infer<z.ZodObject<Shape>>) => string,
): WithFacts<z.infer<z.ZodObject<Shape>>> => ({ facts, words });

/** A reason that quotes a text which is on record. */
export const quoting = (words: (text: string) => string = (text) => text) =>
  withFacts({ text: z.string() }, ({ text }) => words(text));

/** From the wording of each code: the schema of these reasons, and the function that words one. */
export function defineReasons<T extends Wordings>(wordings: T) {
  const schemas = Object.entries(wordings).map(([code, wording]) =>
    z.object({ code: z.literal(code), ...(typeof wording !== "string" && wording.facts) }),
  );
  return {
    schema: z.discriminatedUnion("code", [StoredSentence, ...schemas]) as unknown as z.ZodType<ReasonIn<T>>,
    describe(reason: ReasonIn<T>): string {
      const wording = wordings[reason.code];
      if (wording === undefined) return (reason as StoredSentence).text;
      return typeof wording === "string" ? wording : wording.words(reason as never);
    },
  };
}
