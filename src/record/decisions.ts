import * as z from "zod";
import { DocRef } from "../../spine/blobs.js";
import { LAYERS } from "../harness/layers.js";
import { Outcome } from "./outcome.js";
import { Spend } from "./spend.js";

/** One unit's paired runs. Side a is the starting harness or a control, and side b the candidate. */
export const PairedUnit = z.object({
  kind: z.literal("unit"),
  stage: z.enum([
    "compare",
    "validation",
    "scorecard",
    "retries",
    "best-of-n",
    ...LAYERS.map((layer) => `without-${layer}` as const),
  ]),
  unit: z.string(),
  pairs: z.array(
    z.object({
      task: z.string(),
      trial: z.number(),
      a: Outcome,
      b: Outcome,
      /** Only where the contract compares scores or a check instead of greens. Null where the check gave no result. */
      scores: z.object({ a: z.number().nullable(), b: z.number().nullable() }).optional(),
    }),
  ),
  /** The check that the scores are of. */
  check: z.string().optional(),
  isModelMarked: z.boolean().optional(),
  cost: z.object({ a: Spend, b: Spend }),
});
export type PairedUnit = z.infer<typeof PairedUnit>;

export const Obstacle = z.enum(["unproven", "no-evidence", "too-costly", "too-slow", "not-cheaper", "fewer-greens"]);
export type Obstacle = z.infer<typeof Obstacle>;

/** The search is over for good, and certification begins. */
export const ChampionFrozen = z.object({
  kind: z.literal("frozen"),
  champion: DocRef,
  reason: z.string(),
  pairs: z.number(),
});

export const Certification = z.object({
  kind: z.literal("certification"),
  promoted: z.boolean(),
  obstacles: z.array(Obstacle),
  interval: z.tuple([z.number(), z.number()]),
  stopped: z.enum(["hopeless", "budget", "out-of-tasks"]),
  unitsNeeded: z.number().nullable(),
  /** What the search and the certification cost together. */
  spend: Spend,
});
export type Certification = z.infer<typeof Certification>;

/** A stage that was opened has had all its runs. `tries` is how many a control got for each of the champion's. */
export const StageClosed = z.object({ kind: z.literal("closed"), stage: PairedUnit.shape.stage, tries: z.number() });

/** What `lab.decide` records. */
export const NamedValue = z.object({ kind: z.literal("custom"), name: z.string(), json: z.string() });

/** The decisions that the Lab makes for any method. A method declares its others in its definition. */
export const CORE_DECISIONS = [PairedUnit, ChampionFrozen, Certification, StageClosed, NamedValue] as const;

/** What a method concluded: codes, numbers and hashes. A replay computes it again and compares. */
export interface Decision {
  readonly kind: string;
}

/** The schema of one kind of decision. */
export type DecisionType<D extends Decision = Decision> = z.ZodType<D> & {
  readonly shape: { readonly kind: { readonly value: string } };
};
