import { dirname, relative, resolve } from "node:path";
import type * as z from "zod";
import { readCatalog } from "../../harness/mutations.js";
import { bundled } from "../../input/files.js";
import { readJson } from "../../input/json.js";
import type { Proposal } from "../../lab/experiment.js";
import { freeze } from "../../lab/freeze.js";
import { overridden, type Settings } from "../../lab/settings.js";
import type { Role } from "../../record/contract.js";
import { locateSuite, readSuite } from "../../tasks/suite.js";
import { nameOfFile } from "../names.js";
import { CohortFile, type CohortTerms } from "./file.js";

export function proposeCohort(path: string, flags: Settings): Proposal {
  const [file, folder] = [readJson(path, CohortFile), dirname(path)];
  const { name = nameOfFile(path) } = file;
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
