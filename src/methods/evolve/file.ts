import * as z from "zod";
import { CLI_NAMES } from "../../agents/clis/clis.js";
import { SearchLimits, Settings } from "../../experiment/settings.js";
import { SURFACES } from "../../harness/edits.js";
import { ModelSettings } from "../../models/settings.js";
import { SUITES } from "../shared/settings.js";
import { TestSettings } from "../shared/test-settings.js";
import { SEARCH_STRATEGIES } from "./contract.js";

/** What a cell of a matrix may run. */
export const CELL_METHODS = [...SEARCH_STRATEGIES, "label-free"] as const;

const Ratio = z.number().min(0.01).max(1000);

/** What both the file and the command line may say. */
export const EvolveFlags = z
  .strictObject({
    ...TestSettings.shape,
    ...SearchLimits.shape,
    tasks: SUITES,
    goal: z
      .enum(["better", "cheaper"])
      .describe("`better`, or `cheaper`: at least 10% cheaper, and worse by less than `margin` (default: `better`)"),
    gate: z
      .enum(["exact", "betting", "bootstrap"])
      .describe("the test that certifies: `exact`, `betting` or `bootstrap` (default: `exact`)"),
    method: z
      .enum(["search", "label-free"], 'expected "search" or "label-free"; the way of searching is named by "selector"')
      .describe("`search`, or `label-free` for a stream of tasks with no answer key (default: `search`)"),
    batch: z
      .int()
      .min(1)
      .max(1000)
      .describe("label-free: tasks in a batch, in seeded order; a group stays whole (default: 10)"),
    branches: z.int().min(1).max(26).describe("label-free: the branches that grow for each batch (default: 3)"),
    selector: z
      .enum(SEARCH_STRATEGIES)
      .describe("how the search picks its champion: `race`, `screen` (for layers) or `frontier` (default: `race`)"),
    proposer: z
      .enum(["call", "agent", ...CLI_NAMES, "outside"])
      .describe(
        "who proposes: one model `call` on a digest, an `agent` or a CLI in the evidence folder, or someone `outside` (default: `call`; label-free: `agent`)",
      ),
    surfaces: z
      .array(z.enum(SURFACES))
      .min(1)
      .describe(
        "what may be edited: instructions, skills, notes, knobs, layers or the program (default: what can be written back to the starting harness's files, and layers or the program where they are in use)",
      ),
    candidates: z
      .int()
      .min(1)
      .max(100)
      .describe("how many champions you mean to try on this validation split; alpha is divided by it (default: 1)"),
    maxCostRatio: Ratio.describe(
      "the most that the champion may cost, as a multiple of the starting harness's cost; if given, it is per run unless `costPer` says otherwise (default: 2, per green)",
    ),
    costPer: z
      .enum(["run", "green"])
      .describe(
        "what that limit is on: the cost of a `run`, or of a `green` (default: `green`, or `run` if `maxCostRatio` is given)",
      ),
    maxTimeRatio: Ratio.describe("the same limit for the time of its runs (default: no limit)"),
    profile: z
      .string()
      .min(1)
      .describe("a JSON file that sorts failures into categories, or `finance` (default: the built-in one)"),
  })
  .partial();
export type EvolveFlags = z.infer<typeof EvolveFlags>;

const Size = z.int().min(200).max(1_000_000);

/** An evolution's experiment file. Its paths are relative to the file. */
export const EvolveFile = z
  .strictObject({
    ...Settings.shape,
    ...EvolveFlags.shape,
    $schema: z.string(),
    name: z.string().min(1).describe("for the experiment's folder (default: the file's)"),
    splits: z
      .strictObject({
        train: z.number().positive(),
        validation: z.number().positive(),
        scorecard: z.number().min(0).default(0),
      })
      .describe(
        "the shares of `train`, `validation` and `scorecard` among tasks that name no `split`; a group stays whole (default: 2, 3 and 1)",
      ),
    sizes: z
      .strictObject({
        edits: z.int().min(1).max(100).describe("edits in a proposal (default: 3, or 12 files in an evidence folder)"),
        change: Size.describe("characters of new lines in a proposal (default: 2000, or 16000 in an evidence folder)"),
        harness: Size.describe("characters in the harness (default: 32000)"),
        evidence: Size.min(1000).describe("characters in the digest for one call (default: 16000)"),
      })
      .partial(),
    horizon: z
      .int()
      .min(1)
      .describe("the later runs over which the controls spread the cost of the search (default: 1000)"),
    maxSamples: z
      .int()
      .min(1)
      .max(1000)
      .describe("the most samples of best-of-N; 1 buys none beyond the starting harness's run (default: 16)"),
    matrix: z
      .strictObject({
        methods: z
          .array(z.enum(CELL_METHODS))
          .min(1)
          .describe("selectors, and the method with no labels (default: the file's)"),
        models: z
          .array(
            z.union([
              z
                .string()
                .min(1)
                .transform((model) => ({ model })),
              ModelSettings.required({ model: true }),
            ]),
          )
          .min(1)
          .describe("names, or objects with `model` and its settings, such as `baseUrl` (default: the file's)"),
        suites: z.array(z.string().min(1)).min(1).describe("suites (default: the file's `tasks`)"),
        seeds: z
          .array(z.int())
          .min(1)
          .describe("seeds for the search; every cell has the splits of the file's own `seed` (default: that seed)"),
        trials: z.int().min(1).max(100).describe("runs on each scorecard task (default: 1)"),
      })
      .partial(),
  })
  .partial();
export type EvolveFile = z.infer<typeof EvolveFile>;
