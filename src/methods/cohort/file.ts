import { basename, dirname, relative, resolve } from "node:path";
import * as z from "zod";
import { readCatalog } from "../../harness/mutations.js";
import { bundled } from "../../input/files.js";
import { readJson } from "../../input/json.js";
import type { Proposal } from "../../lab/experiment.js";
import { freeze } from "../../lab/freeze.js";
import { overridden, Settings } from "../../lab/settings.js";
import { ARMS, type Role } from "../../record/contract.js";
import { locateSuite, readSuite } from "../../tasks/suite.js";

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

export function proposeCohort(path: string, flags: Settings): Proposal {
  const [file, folder] = [readJson(path, CohortFile), dirname(path)];
  const { name = basename(path).replace(/\.json$/i, "") } = file;
  return cohortProposal(
    { ...file, name, source: locateSuite(file.tasks, folder) },
    folder,
    overridden(file, folder, flags),
  );
}

export function cohortProposal(
  terms: z.infer<typeof CohortTerms> & { name: string; source: string; predictions: string[] },
  folder: string,
  settings: Settings,
): Proposal {
  const { arms, lineages, generations, revision, inherit, onAllRed, predictions, name, source } = terms;
  const catalog = terms.catalog && resolve(folder, terms.catalog);
  readCatalog(catalog ?? bundled("mutations"));
  const needs: Partial<Record<Role, boolean>> = {
    author: arms.some((arm) => arm !== "fixed"),
    reviser: revision,
    extractor: arms.includes("gated-rules"),
  };
  const roles = (Object.keys(needs) as Role[]).filter((role) => needs[role]);

  return {
    name,
    async draw(site) {
      const tasks = readSuite(source, site.blobs);
      const common = await freeze({ name, settings, agent: "oneshot", attempts: 3, roles, source, tasks }, site);
      const cohort = { arms, lineages, generations, revision, inherit, onAllRed, predictions };
      return { method: "cohort", ...common, ...cohort, catalog: catalog ? relative(site.dir, catalog) : null };
    },
  };
}
