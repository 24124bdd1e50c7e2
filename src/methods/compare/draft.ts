import { basename } from "node:path";
import type * as z from "zod";
import { oneshotAgent } from "../../agents/oneshot/agent.js";
import type { ExperimentDraft } from "../../experiment/draft.js";
import { fromEarlier } from "../../experiment/earlier-experiments.js";
import { freeze } from "../../experiment/freeze.js";
import { harnessNamed } from "../../experiment/harness-source.js";
import type { Settings } from "../../experiment/settings.js";
import { storeHarness } from "../../harness/harness.js";
import { InputError } from "../../input/error.js";
import { idsOf } from "../../record/design.js";
import { unitsOf } from "../../tasks/splits.js";
import { locateSuite, readSuite } from "../../tasks/suite.js";
import { inheritedSplitOf } from "../shared/inherited-splits.js";
import { MAX_UNITS_FOR_EXACT, PATIENCE, testOf } from "../shared/test-settings.js";
import type { CompareContract } from "./contract.js";
import type { CompareFlags } from "./settings.js";

export function draftComparison(
  asked: z.infer<typeof CompareFlags>,
  settings: Settings,
): ExperimentDraft<CompareContract> {
  const source = locateSuite(asked.tasks);
  const name = `compare-${basename(source)}`;
  return {
    name,
    async build(context) {
      const a = await harnessNamed(asked.a, ".", context, asked.out, settings.agent);
      const b = await harnessNamed(asked.b, ".", context, asked.out, settings.agent);
      const suite = [...readSuite(source, context.blobs)];
      // A champion would score too well on its own train tasks, and a sealed scorecard must stay unseen.
      const inheritedSplits = [inheritedSplitOf(a, suite), inheritedSplitOf(b, suite)];
      const fair = new Set(
        idsOf(unitsOf(suite, 0).filter((unit) => !inheritedSplits.some((splitOf) => splitOf(unit)))),
      );
      const tasks = suite.filter(({ id }) => fair.has(id));
      if (tasks.length === 0)
        throw new InputError(
          `${asked.tasks}: the champion was trained on these tasks, or its scorecard keeps them sealed. Give others.`,
        );

      const common = await freeze(
        {
          name,
          settings,
          agent: oneshotAgent,
          attempts: 1,
          source,
          tasks,
          harness: a.harness,
          rivals: [b.harness],
          metric: asked.metric,
        },
        context,
      );
      if (asked.goal === "cheaper" && !common.model)
        throw new InputError("--goal cheaper needs an agent whose model calls are metered. Add --model.");
      const units = unitsOf(tasks, common.seed);
      const mayStopEarly = asked.goal === "better" && !asked.keepGoing;
      const gate = asked.gate ?? (mayStopEarly && units.length > MAX_UNITS_FOR_EXACT ? "betting" : "exact");
      const also = [a, b].flatMap(({ sourceExperiment }) => sourceExperiment?.dir ?? []);
      return {
        method: "compare",
        ...common,
        challenger: storeHarness(b.harness, context.blobs),
        origins: { a: a.origin, b: b.origin },
        units,
        leftOut: suite.length - tasks.length,
        trials: asked.trials,
        test: testOf(asked, gate),
        goal: asked.goal,
        patience: asked.keepGoing ? null : PATIENCE,
        ...fromEarlier(common, context, { heldOut: [...fair], out: asked.out, also }),
      };
    },
  };
}
