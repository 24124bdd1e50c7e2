import * as z from "zod";
import { Spend } from "./spend.js";

/** The parts of a contract that say how two harnesses are weighed, and how a better one is searched for. */

export const SPLITS = ["train", "validation", "scorecard"] as const;
export type Split = (typeof SPLITS)[number];

/** One unit of evidence: a task, or all the tasks of a group. */
export const Unit = z.object({ name: z.string(), tasks: z.array(z.string()) });
export type Unit = z.infer<typeof Unit>;

/** The same for all the tasks of one unit. A task and a group may have one name. */
export const unitKeyOf = ({ id, group }: { id: string; group?: string | undefined }): string =>
  group === undefined ? `task ${id}` : `group ${group}`;

export const idsOf = (units: readonly Unit[]): string[] => units.flatMap(({ tasks }) => tasks);

export const Test = z.object({
  /** The chance of a false "better", and apart from that, of a false "worse". */
  alpha: z.number(),
  /** The gain worth finding. The bets are sized for it, and a comparison is hopeless once it is unlikely. */
  gain: z.number(),
  /** A difference within it counts as none. */
  margin: z.number(),
  mix: z.array(z.object({ times: z.number(), weight: z.number() })),
  /** The chance of giving up on a true gain of `gain`. */
  futility: z.number(),
  /** The share of pairs without evidence past which nothing is concluded. */
  maxMissing: z.number(),
  /** Units that run at once, between two looks at the evidence. */
  wave: z.number(),
  /** What is weighed. Left out, it is the green rate. */
  metric: z.literal("score").optional(),
});
export type Test = z.infer<typeof Test>;

/** What the experiment that a harness came from had shown of it. */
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
  /** For people. */
  label: z.string(),
  /** The file or folder that `ralph apply` writes to, relative to the experiment's folder. Without it, that is the user's repository. */
  path: z.string().optional(),
  ancestor: Ancestor.optional(),
});
export type Origin = z.infer<typeof Origin>;

/** What one run is expected to cost, before any is made. */
export const Estimate = z.object({ usd: z.number().nullable(), tokens: z.number(), measured: z.boolean() });
export type Estimate = z.infer<typeof Estimate>;

/** How many earlier experiments have seen some of the tasks that this one holds out, by what they used them for. */
export const Reuse = z.record(z.enum(SPLITS), z.number());
export type Reuse = z.infer<typeof Reuse>;

const Any = z.array(z.string().min(1)).min(1).optional();

/** Labels a failure with the layer at fault. The first rule whose conditions all hold decides. */
export const Profile = z
  .strictObject({
    layers: z
      .array(z.strictObject({ name: z.string().min(1).max(40), meaning: z.string().max(300), fixable: z.boolean() }))
      .min(1)
      .max(20),
    rules: z
      .array(
        z.strictObject({
          layer: z.string(),
          outcome: Any,
          reason: Any,
          ending: Any,
          says: Any,
          tags: Any,
          uncalled: Any,
          results: Any,
          unchanged: z.boolean().optional(),
          dropped: z.boolean().optional(),
          history: z.enum(["sometimes-green", "never-green"]).optional(),
        }),
      )
      .max(200),
    otherwise: z.string(),
  })
  .refine(
    ({ layers, rules, otherwise }) =>
      [otherwise, ...rules.map(({ layer }) => layer)].every((named) => layers.some(({ name }) => name === named)),
    "expected every rule's layer, and otherwise, to be one of the layers",
  );
export type Profile = z.infer<typeof Profile>;

/** The search's tunable numbers. Budgets are in runs. */
export const Recipe = z.object({
  pilot: z.number(),
  /** The results of a task, under any harness, that its pass rate is taken from. */
  recent: z.number(),
  /** The child's runs at once in a race. */
  wave: z.number(),
  dropAt: z.number(),
  /** The first of these whose `search` the search's budget reaches. With less than any, there is one rewrite. */
  races: z.array(z.object({ search: z.number(), adoptAt: z.number(), runs: z.number() })),
  /** Held back for certification: enough for `pairs` on each task and at least `runs`, within these shares of the budget. */
  heldBack: z.object({
    least: z.number(),
    most: z.number(),
    pairs: z.number(),
    runs: z.number(),
    maxPairs: z.number(),
  }),
  /** Proposals in a row that never reach a race, after which the search ends. */
  patience: z.number(),
  /** How many times the size of an edit a rewrite may be. */
  rewrite: z.number(),
  /** For the goal "cheaper": the least saving worth having, and the child's runs that a race needs to adopt. */
  saving: z.object({ least: z.number(), runs: z.number() }),
});
export type Recipe = z.infer<typeof Recipe>;

/** In characters, but for `edits`. */
export const Sizes = z.object({ edits: z.number(), change: z.number(), harness: z.number(), evidence: z.number() });
export type Sizes = z.infer<typeof Sizes>;

/** What can be opened, once each, after the champion is frozen. */
export const Opening = z.object({ stage: z.enum(["scorecard", "controls"]), trials: z.number() });
export type Opening = z.infer<typeof Opening>;

export const SELECTORS = ["race", "screen", "frontier"] as const;

/** The numbers of the selectors that run the whole train pool. */
export const Pooling = z.object({
  selector: z.enum(SELECTORS).exclude(["race"]),
  /** The passing tasks that a screen runs beside the failing ones. */
  sentries: z.number(),
  /** How often a proposer may ask to read before it proposes, and how many things each time. */
  lookups: z.number(),
  reads: z.number(),
});
export type Pooling = z.infer<typeof Pooling>;
