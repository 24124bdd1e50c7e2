import { dirname, relative, resolve } from "node:path";
import type * as z from "zod";
import { oneshotAgent } from "../../agents/oneshot/agent.js";
import type { ExperimentDraft } from "../../experiment/draft.js";
import { freeze } from "../../experiment/freeze.js";
import { overridden, type Settings } from "../../experiment/settings.js";
import { readCatalog } from "../../harness/mutations.js";
import { bundled } from "../../input/files.js";
import { readJson } from "../../input/json.js";
import type { Role } from "../../record/contract.js";
import { locateSuite, readSuite } from "../../tasks/suite.js";
import { nameOfFile } from "../shared/names.js";
import type { CohortContract } from "./contract.js";
import { CohortFile, type CohortTerms } from "./file.js";

export function draftCohort(path: string, flags: Settings): ExperimentDraft<CohortContract> {
  const file = readJson(path, CohortFile);
  const folder = dirname(path);
  const { name = nameOfFile(path) } = file;
  return draftCohortFromTerms(
    { ...file, name, source: locateSuite(file.tasks, folder) },
    folder,
    overridden(file, folder, flags),
  );
}

export function draftCohortFromTerms(
  terms: z.infer<typeof CohortTerms> & { name: string; source: string; predictions: string[] },
  folder: string,
  settings: Settings,
): ExperimentDraft<CohortContract> {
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
    async build(context) {
      const tasks = readSuite(source, context.blobs);
      const common = await freeze({ name, settings, agent: oneshotAgent, attempts: 3, roles, source, tasks }, context);
      const cohort = { arms, lineages, generations, revision, inherit, onAllRed, predictions };
      return { method: "cohort", ...common, ...cohort, catalog: catalog ? relative(context.dir, catalog) : null };
    },
  };
}
