import { Settings } from "../../experiment/settings.js";
import { InputError } from "../../input/error.js";
import { orBundled } from "../../input/files.js";
import { count } from "../../report/text.js";
import { flagsOf } from "../../settings/arguments.js";
import { defineMethod } from "../define.js";
import { EXPERIMENT_FILE, SUITE_SETTINGS } from "../shared/settings.js";
import { CohortContract, cohortRuns } from "./contract.js";
import { AllRed, CatalogRead, RulesAdmitted, Turn } from "./decisions.js";
import { cohortProgress, describeTurn } from "./progress.js";
import { reportCohort } from "./report.js";
import { cohortSummary } from "./summary.js";

/** Lineages of harnesses under different inheritance rules. */
export const cohortMethod = defineMethod({
  name: "cohort",
  version: 1,
  contract: CohortContract,
  steps: [CatalogRead, RulesAdmitted],
  decisions: [Turn, AllRed],
  command: {
    synopsis: "cohort <file>",
    describe: "lineages of harnesses under different inheritance rules",
    settings: { file: EXPERIMENT_FILE, ...SUITE_SETTINGS },
    examples: ["ralph cohort poc/m6.json"],
    async run(argv, host) {
      const { draftCohort } = await import("./draft.js");
      await host.start(draftCohort(orBundled(String(argv.file)), flagsOf(Settings, argv)));
    },
  },
  policy: {
    harnessToReplace() {
      throw new InputError("--harness: a cohort's harnesses are made as it goes, so there is no one to replace.");
    },
  },
  plan(contract) {
    const { arms, lineages, generations, tasks, revision, inherit } = contract;
    const size = `${count(arms.length, "arm")} x ${count(lineages, "lineage")} x ${count(generations, "generation")}`;
    const maxRuns = cohortRuns(contract);
    return {
      work: `${size} on ${count(tasks.length, "task")}: at most ${count(maxRuns, "run")} with contrasts; revision ${revision ? `on, inherited as ${inherit}` : "off"}`,
      maxRuns,
      harnesses: [],
      variesAttempts: true,
    };
  },
  run: async (contract, lab) => (await import("./run.js")).cohort(contract, lab),
  summarize: cohortSummary,
  report: reportCohort,
  describeDecision: describeTurn,
  progress: cohortProgress,
});
