import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { Layers } from "./layers.js";
import { setOf } from "./set-of.js";

export const NOTE_KINDS = ["code", "doc", "fact", "episode"] as const;
export type NoteKind = (typeof NOTE_KINDS)[number];

export const MAX_ATTEMPTS = 1000;
const MAX_RECALL_COUNT = 8;

const fields = {
  shape: z
    .enum(["refine", "plan-first"])
    .describe("refine starts work at once; plan-first writes a plan before each attempt"),
  attempts: z.int().min(1).max(MAX_ATTEMPTS).describe("how many attempts to make at most"),
  recallKinds: setOf(NOTE_KINDS).describe("which kinds of notes may be recalled"),
  recallCount: z.int().min(1).max(MAX_RECALL_COUNT).describe("how many notes one recall shows, best match first"),
  compress: z
    .enum(["none", "paragraph", "sentence"])
    .describe("show each note whole, or only its first paragraph or sentence"),
  beforeAttempt: setOf(["recall"]).describe("recall shows notes before every attempt"),
  afterRed: setOf(["recall", "stash"]).describe("recall shows further notes; stash keeps the failed attempt in view"),
  onGreen: setOf(["remember"]).describe("remember writes an episode note for later runs"),
};

export const KnobsFile = z.strictObject({ $schema: z.string(), ...fields }).partial();

/** harness.json. The judge, the budget, the model and the sandbox cannot be named in it. */
export const FormFile = KnobsFile.extend({
  layersOff: Layers.optional(),
  /** A tool that is not named is admitted. A locked one is listed, and refuses every call. */
  tools: z.record(z.string(), z.enum(["admitted", "locked", "absent"])).optional(),
  sayTruncated: z.boolean().optional(),
});
export type FormFile = z.infer<typeof FormFile>;

export type Knobs = z.infer<z.ZodObject<typeof fields>>;
export type Knob = keyof Knobs;
export const KNOBS = Object.keys(fields) as Knob[];

export const DEFAULT_KNOBS: Knobs = {
  shape: "refine",
  attempts: MAX_ATTEMPTS,
  recallKinds: [],
  recallCount: 3,
  compress: "none",
  beforeAttempt: ["recall"],
  afterRed: [],
  onGreen: [],
};

export function withDefaults(given: z.infer<typeof KnobsFile>): Knobs {
  return Object.fromEntries(KNOBS.map((knob) => [knob, given[knob] ?? DEFAULT_KNOBS[knob]])) as Knobs;
}

/** The schema of the knobs that a model fills in, with no more attempts than the experiment allows. */
export const formWithin = (attempts: number) =>
  z.strictObject({ ...fields, attempts: fields.attempts.max(attempts).describe(fields.attempts.description ?? "") });

/** The schema of the knobs that a revision may change: all but `attempts`. */
export const RevisionForm = z.strictObject(fields).omit({ attempts: true });

export const knobsApart = (a: Knobs, b: Knobs): Knob[] => KNOBS.filter((knob) => !isDeepStrictEqual(a[knob], b[knob]));

/** Describes such a schema for a prompt, one line for each knob. */
export function describeForm(schema: z.ZodObject): string {
  const lines = Object.entries(z.toJSONSchema(schema).properties ?? {}).map(([knob, field]) => {
    if (typeof field !== "object") return "";
    const members = typeof field.items === "object" && "enum" in field.items ? field.items.enum : undefined;
    const values = members
      ? `a list of any of ${members.join(", ")}`
      : (field.enum?.join(" or ") ?? `${field.minimum} to ${field.maximum}`);
    return `- ${knob} (${values}): ${field.description}`;
  });
  return lines.join("\n");
}
