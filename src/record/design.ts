import * as z from "zod";
import { Spend } from "./spend.js";

/** The parts of a contract that say how tasks are split, and how two harnesses are compared. */

export const SPLITS = ["train", "validation", "scorecard"] as const;
export type Split = (typeof SPLITS)[number];

/** One unit of evidence: a task, or all the tasks of a group. */
export const Unit = z.object({ name: z.string(), tasks: z.array(z.string()) });
export type Unit = z.infer<typeof Unit>;

/** The key that all the tasks of one unit share. It has a prefix, as a task and a group may have the same name. */
export const unitKeyOf = ({ id, group }: { id: string; group?: string | undefined }): string =>
  group === undefined ? `task ${id}` : `group ${group}`;

export const idsOf = (units: readonly Unit[]): string[] => units.flatMap(({ tasks }) => tasks);

export const Test = z.object({
  /** The error rate. It bounds the chance of a false "better" and, separately, that of a false "worse". */
  alpha: z.number(),
  /** The gain worth finding. The bets are sized for it, and a comparison is hopeless once it is unlikely. */
  gain: z.number(),
  /** A difference smaller than this counts as no difference. */
  margin: z.number(),
  mix: z.array(z.object({ times: z.number(), weight: z.number() })),
  /**
   * For the exact test: the shares of alpha that the bets may spend on showing early that the gain is above a value, or
   * below one. The rest is spent after the last task. Left out, the bets spend it all.
   */
  early: z.object({ above: z.number(), below: z.number() }).optional(),
  /** The chance of giving up on a true gain of `gain`. */
  futility: z.number(),
  /** The share of pairs without evidence past which nothing is concluded. */
  maxMissing: z.number(),
  /** Units that run at once, between two looks at the evidence. */
  wave: z.number(),
  /** What is compared: "score", or a check. Left out, it is the green rate. */
  metric: z.string().optional(),
});
export type Test = z.infer<typeof Test>;

/** Whether so many of the pairs gave no evidence that nothing may be concluded. */
export const hasTooManyMissing = (
  { missing, pairs }: { missing: number; pairs: number },
  { maxMissing }: Pick<Test, "maxMissing">,
): boolean => missing > maxMissing * pairs;

export const gateOf = ({ early }: Test): "exact" | "betting" => (early ? "exact" : "betting");

/** What is known about a harness from the experiment that produced it. */
const Ancestor = z.object({
  head: z.string(),
  seed: z.string(),
  model: z.string().nullable(),
  generation: z.number(),
  shown: z.array(z.number()),
  /** The identities of the tasks that it, or an ancestor of its own, was trained on. */
  trained: z.array(z.string()),
  interval: z.tuple([z.number(), z.number()]).nullable(),
  spend: Spend,
});

export const Origin = z.object({
  kind: z.enum(["none", "folder", "file", "repository", "git", "experiment", "bundled"]),
  /** The name that reports show. */
  label: z.string(),
  /** The file or folder that `ralph apply` writes to, relative to the experiment's folder. Without it, that is the user's repository. */
  path: z.string().optional(),
  ancestor: Ancestor.optional(),
});
export type Origin = z.infer<typeof Origin>;

/** What one run is expected to cost, before any is made. */
export const Estimate = z.object({
  usd: z.number().nullable(),
  tokens: z.number(),
  measured: z.boolean(),
  /** The share of pairs that differed, where an earlier comparison of this agent on these tasks measured it. */
  disagreement: z.number().optional(),
});
export type Estimate = z.infer<typeof Estimate>;

/** How many earlier experiments have seen some of the tasks that this one holds out, by what they used them for. */
export const Reuse = z.record(z.enum(SPLITS), z.number());
export type Reuse = z.infer<typeof Reuse>;

/** A stage that the user can open, once, after the champion is frozen. */
export const Opening = z.object({ stage: z.enum(["scorecard", "controls"]), trials: z.number() });
export type Opening = z.infer<typeof Opening>;

export const Splits = z.record(z.enum(SPLITS), z.array(Unit));
export type Splits = z.infer<typeof Splits>;

export const Holdout = z.object({
  /** Where the starting harness came from. A champion is compared with that harness. */
  origin: Origin,
  splits: Splits,
  test: Test,
  /** Left out, a champion must be shown to be better. */
  goal: z.literal("no-worse").optional(),
  /** Pairs of runs on each validation task. */
  trials: z.number(),
  maxCostRatio: z.number(),
  reuse: Reuse,
});
export type Holdout = z.infer<typeof Holdout>;
