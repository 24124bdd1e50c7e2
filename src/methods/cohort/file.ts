import * as z from "zod";
import { Settings } from "../../experiment/settings.js";
import { ARMS } from "./contract.js";

export const CohortTerms = z.strictObject({
  arms: z
    .array(z.enum(ARMS))
    .min(1)
    .refine((arms) => new Set(arms).size === arms.length, "expected each arm once")
    .default([...ARMS])
    .describe("which arms to run"),
  lineages: z.int().min(1).max(1000).default(2).describe("lineages in each arm"),
  generations: z.int().min(2).max(1000).default(8).describe("generations of each lineage"),
  revision: z.boolean().default(false).describe("whether runs may revise their knobs"),
  inherit: z
    .enum(["executed", "authored"])
    .default("executed")
    .describe("the harness after revision, with what it remembered, or as it began"),
  onAllRed: z
    .enum(["warn", "stop"])
    .default("warn")
    .describe("what to do when no lineage's run in a generation is green"),
  catalog: z.string().min(1).optional().describe("a folder of mutations (default: the bundled one)"),
});

/** A cohort's experiment file. Its paths are relative to the file. */
export const CohortFile = Settings.extend({
  $schema: z.string().optional(),
  name: z.string().min(1).optional().describe("for the experiment's folder (default: the file's)"),
  tasks: z.string().min(1).describe("the suite"),
  ...CohortTerms.shape,
  predictions: z.array(z.string()).default([]).describe("sentences to freeze on the spine before the first run"),
});
