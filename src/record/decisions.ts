import * as z from "zod";
import { DocRef } from "../../spine/blobs.js";
import { KNOBS } from "../harness/form.js";
import { LAYERS } from "../harness/layers.js";
import { Change } from "../harness/mutations.js";
import { Rule } from "../harness/rules.js";
import { ARMS } from "./contract.js";
import { Outcome } from "./outcome.js";
import { Spend } from "./spend.js";

/** Two runs on one task, of a harness and of its mutant. */
export const Pair = z.object({
  change: Change,
  parent: Outcome,
  mutant: Outcome,
  /** The knobs in which the two differed as they were executed. Credit needs exactly the changed one. */
  apart: z.array(z.enum(KNOBS)),
  revised: z.boolean(),
});
export type Pair = z.infer<typeof Pair>;

/** One generation of one lineage. */
export const Turn = z.object({
  kind: z.literal("turn"),
  arm: z.enum(ARMS),
  lineage: z.number(),
  generation: z.number(),
  task: z.string(),
  origin: z.enum(["given", "authored", "mutant", "inherited"]),
  /** The harness that this one was made from. */
  parent: DocRef.nullable(),
  harness: DocRef.nullable(),
  executed: DocRef.nullable(),
  outcome: Outcome,
  /** The run with its authoring, revising and extracting. A contrast run is apart. */
  cost: Spend,
  pair: Pair.nullable(),
  /** What the next generation starts from. */
  heir: DocRef.nullable(),
  rules: z.array(Rule),
  rejectedRules: z.array(z.object({ text: z.string(), reason: z.string() })),
});
export type Turn = z.infer<typeof Turn>;

/** One unit's paired runs. Side a is the seed or a control, and side b the candidate. */
export const Weighed = z.object({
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
      /** Only where the contract weighs scores. */
      scores: z.object({ a: z.number(), b: z.number() }).optional(),
    }),
  ),
  cost: z.object({ a: Spend, b: Spend }),
});
export type Weighed = z.infer<typeof Weighed>;

const REJECTIONS = [
  "malformed",
  "undeclared-surface",
  "duplicate",
  "too-large",
  "leak",
  "guard-failed",
  "inert",
  "off-target",
] as const;
export type Rejection = (typeof REJECTIONS)[number];

/** One round of a search: what was proposed, and what became of it. */
export const Proposed = z.object({
  kind: z.literal("proposal"),
  round: z.number(),
  parent: DocRef,
  /** Null for one that was never run. */
  harness: DocRef.nullable(),
  layer: z.string(),
  cause: z.string(),
  /** Train tasks: those that it rests on, those that it expects to win, and those that it may lose. */
  evidence: z.array(z.string()),
  flips: z.array(z.string()),
  risks: z.array(z.string()),
  fate: z.enum(["adopted", "kept", "dropped", "abstained", ...REJECTIONS]),
  detail: z.string(),
  race: z
    .object({
      runs: z.number(),
      score: z.number(),
      tasks: z.array(z.object({ task: z.string(), difference: z.number() })),
    })
    .nullable(),
});
export type Proposed = z.infer<typeof Proposed>;

export const SearchEnding = z.enum(["budget", "rounds", "no-failures", "no-ideas", "rewritten"]);
export type SearchEnding = z.infer<typeof SearchEnding>;

export const Obstacle = z.enum(["unproven", "no-evidence", "too-costly", "too-slow", "not-cheaper"]);
export type Obstacle = z.infer<typeof Obstacle>;

export const Decision = z.discriminatedUnion("kind", [
  Turn,
  Weighed,
  Proposed,
  z.object({
    kind: z.literal("comparison"),
    decision: z.enum(["better", "worse", "equivalent", "inconclusive"]),
    stopped: z.enum(["clear", "hopeless", "no-evidence", "out-of-tasks"]),
    unitsNeeded: z.number().nullable(),
  }),
  /** The search is over, with the seed still its champion. An amendment lets it go on. */
  z.object({ kind: z.literal("unimproved"), reason: SearchEnding }),
  /** A layer was switched off on the whole train pool. It stays off if that cost no green. */
  z.object({
    kind: z.literal("pruning"),
    layer: z.enum(LAYERS),
    harness: DocRef,
    greens: z.object({ with: z.number(), without: z.number() }),
    dropped: z.boolean(),
  }),
  /** The best candidates so far. A round of null is the seed. */
  z.object({
    kind: z.literal("frontier"),
    best: z.array(
      z.object({ tag: z.string().nullable(), round: z.number().nullable(), harness: DocRef, rate: z.number() }),
    ),
  }),
  /** One proposal of a label-free batch. With no harness, its parent stays. */
  z.object({
    kind: z.literal("child"),
    batch: z.number(),
    round: z.number(),
    branch: z.number(),
    parent: DocRef,
    harness: DocRef.nullable(),
    problem: z.string(),
  }),
  /** The selector's choice, made with no verdict. `spend` counts a shared reply once. */
  z.object({
    kind: z.literal("commit"),
    batch: z.number(),
    incoming: DocRef,
    committed: DocRef,
    /** In the order in which the selector saw them. */
    candidates: z.array(DocRef),
    evidence: z.string(),
    /** What the committed program failed with, where it broke on a task. */
    failure: z.string().nullable(),
    /** Why the selector made no valid choice, if it did not. */
    problem: z.string().nullable(),
    spend: Spend,
  }),
  /** A batch's greens, of its `judged` tasks. They are worked out after its commit, and nothing acts on them. */
  z.object({
    kind: z.literal("hindsight"),
    batch: z.number(),
    judged: z.number(),
    faults: z.number(),
    committed: z.number(),
    incoming: z.number(),
    seed: z.number(),
    /** The seed, `n` times for the batch's spend. `any` needs a judge to pick for it. */
    bestOfN: z.object({ n: z.number(), voted: z.number(), any: z.number(), spend: Spend }),
    tasks: z.array(z.object({ task: z.string(), committed: z.boolean(), incoming: z.boolean(), seed: z.boolean() })),
    /** The best of the candidates that were not committed. */
    missed: z.object({ harness: DocRef, passed: z.number() }).nullable(),
  }),
  /** The search is over for good, and certification begins. */
  z.object({ kind: z.literal("frozen"), champion: DocRef, reason: SearchEnding, pairs: z.number() }),
  z.object({
    kind: z.literal("certification"),
    promoted: z.boolean(),
    obstacles: z.array(Obstacle),
    interval: z.tuple([z.number(), z.number()]),
    stopped: z.enum(["hopeless", "budget", "out-of-tasks"]),
    unitsNeeded: z.number().nullable(),
    /** Of the search and the certification. */
    spend: Spend,
  }),
  /** A stage that was opened has had all its runs. `tries` is how many a control got for each of the champion's. */
  z.object({ kind: z.literal("closed"), stage: Weighed.shape.stage, tries: z.number() }),
  /** Of a user's own method. */
  z.object({ kind: z.literal("custom"), name: z.string(), json: z.string() }),
  z.object({ kind: z.literal("all-red"), generation: z.number(), stop: z.boolean() }),
  z.object({
    kind: z.literal("candidate"),
    id: z.string(),
    dropped: z.string().optional(),
    detail: z.string().optional(),
  }),
  z.object({ kind: z.literal("no-tests"), outcome: Outcome, reason: z.string() }),
  z.object({ kind: z.literal("score"), passed: z.number(), total: z.number(), spend: Spend }),
  z.object({
    kind: z.literal("soundness"),
    task: z.string(),
    problems: z.array(z.string()),
    exitCodeOnly: z.boolean(),
  }),
]);
export type Decision = z.infer<typeof Decision>;
