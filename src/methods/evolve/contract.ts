import * as z from "zod";
import { SURFACES } from "../../harness/edits.js";
import type { GateTerms } from "../../lab/certify.js";
import { Contract } from "../../record/contract.js";
import { Estimate, type Opening, Origin, Reuse, Splits, Test } from "../../record/design.js";

const Any = z.array(z.string().min(1)).min(1).optional();

/**
 * Sorts failures into categories. The first rule whose conditions all hold decides. The JSON calls a category a
 * "layer"; it is unrelated to a harness's layers.
 */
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
  /** The failures that the champion is run for before a proposal. Left out, it is `pilot`. */
  failures: z.number().optional(),
  /** How many of a task's latest results, under any harness, its pass rate is estimated from. */
  recent: z.number(),
  /** How many runs of the candidate a race makes at once. */
  wave: z.number(),
  dropAt: z.number(),
  /**
   * The terms of a race, by budget. The first entry whose `search` the search's budget reaches applies. Below all of
   * them, there is one rewrite and no race.
   */
  races: z.array(z.object({ search: z.number(), adoptAt: z.number(), runs: z.number() })),
  /**
   * The runs kept for certification: enough for `pairs` pairs on each task and at least `runs`, but between the shares
   * `least` and `most` of the budget.
   */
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
  /**
   * Where the champion's green rate is under `below`, a red run adds `worth` to a race's score if it passed more tests
   * than the champion's reds on that task, and takes as much away if it passed fewer.
   */
  partialCredit: z.object({ below: z.number(), worth: z.number() }).optional(),
  /**
   * While no run has been green: a race ends after `race` runs of a child that is not ahead, and the search after
   * `runs` runs and `proposals` races with no progress.
   */
  giveUp: z.object({ race: z.number(), runs: z.number(), proposals: z.number() }).optional(),
});
export type Recipe = z.infer<typeof Recipe>;

/** Size limits. `edits` is a count, and the others are in characters. */
export const Sizes = z.object({ edits: z.number(), change: z.number(), harness: z.number(), evidence: z.number() });
export type Sizes = z.infer<typeof Sizes>;

export const SEARCH_STRATEGIES = ["race", "screen", "frontier"] as const;

/** The parameters of the search strategies that run every train task: screen and frontier. */
export const Pooling = z.object({
  selector: z.enum(SEARCH_STRATEGIES).exclude(["race"]),
  /** How many passing tasks a screen runs besides the failing ones, to catch regressions. */
  sentries: z.number(),
  /** How often a proposer may ask to read before it proposes, and how many things each time. */
  lookups: z.number(),
  reads: z.number(),
});
export type Pooling = z.infer<typeof Pooling>;

export const EvolveContract = Contract.extend({
  method: z.literal("evolve"),
  origin: Origin,
  goal: z.enum(["better", "cheaper"]),
  splits: Splits,
  surfaces: z.array(z.enum(SURFACES)),
  gate: z.enum(["exact", "betting", "bootstrap"]),
  /** Its alpha is the user's error rate divided by `candidates`. */
  test: Test,
  candidates: z.number(),
  /** The most that the champion may cost, per run or per green, as a multiple of the starting harness's cost. */
  maxCostRatio: z.number(),
  /** With "green", a champion may cost more by as many times as it has more greens. Left out, it is "run". */
  costPer: z.enum(["run", "green"]).optional(),
  /** How the proposer works. Left out, it is "call". The other two work in the evidence folder. */
  proposer: z.enum(["call", "agent", "outside"]).optional(),
  maxTimeRatio: z.number().nullable(),
  /** The later runs over which the controls spread the search's own cost. */
  horizon: z.number(),
  recipe: Recipe,
  sizes: Sizes,
  profile: Profile,
  estimate: Estimate,
  reuse: Reuse,
  /** Left out, the search strategy is the race. */
  pooling: Pooling.optional(),
  /**
   * Set in a matrix cell. The scorecard then runs right after the search, whatever the champion, and again with each
   * layer switched off.
   */
  closing: z.object({ trials: z.number() }).optional(),
});
export type EvolveContract = z.infer<typeof EvolveContract>;

/** The stages that follow certification. */
export const openedStages = ({ closing, opened = [] }: EvolveContract): Opening[] => [
  ...(closing ? [{ stage: "scorecard" as const, ...closing }] : []),
  ...opened,
];

export const gateTermsOf = ({
  goal,
  gate,
  splits,
  maxCostRatio,
  costPer,
  maxTimeRatio,
  recipe,
}: EvolveContract): GateTerms => ({
  goal,
  gate,
  validation: splits.validation,
  maxCostRatio,
  costPer,
  maxTimeRatio,
  leastSaving: recipe.saving.least,
});

export const worksInFolder = ({ proposer = "call" }: Pick<EvolveContract, "proposer">): boolean => proposer !== "call";
