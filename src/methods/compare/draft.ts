import { resolve } from "node:path";
import type * as z from "zod";
import { oneshotAgent } from "../../agents/oneshot/agent.js";
import type { DraftContext, ExperimentDraft } from "../../experiment/draft.js";
import { fromEarlier } from "../../experiment/earlier-experiments.js";
import { freeze } from "../../experiment/freeze.js";
import { type HarnessWithOrigin, harnessNamed } from "../../experiment/harness-source.js";
import { DEFAULTS, type Settings } from "../../experiment/settings.js";
import { SideBFlags, settingsOfSideB } from "../../experiment/side-b.js";
import { storeHarness } from "../../harness/harness.js";
import { InputError } from "../../input/error.js";
import type { Drafted } from "../../record/contract.js";
import { idsOf, type Unit } from "../../record/design.js";
import { contractOfSide } from "../../record/sides.js";
import { PooledSuites } from "../../tasks/pooled-suites.js";
import type { Slice } from "../../tasks/slice.js";
import { unitsOf } from "../../tasks/splits.js";
import type { TaskContent } from "../../tasks/task.js";
import { inheritedSplitOf } from "../shared/inherited-splits.js";
import { MAX_UNITS_FOR_EXACT, PATIENCE, testOf } from "../shared/test-settings.js";
import type { CompareContract } from "./contract.js";
import { runsToReuse } from "./reuse.js";
import type { CompareFlags } from "./settings.js";

export function draftComparison(
  asked: z.infer<typeof CompareFlags>,
  settings: Settings,
  slice?: Slice,
): ExperimentDraft<CompareContract> {
  const settingsOfB = settingsOfSideB(settings, SideBFlags.parse(asked));
  if (asked.b === undefined && !settingsOfB)
    throw new InputError(
      "Say how B differs from A: name two harnesses, or pass --model-b, --agent-b, --agent-cmd-b or --reasoning-effort-b.",
    );
  const suites = new PooledSuites(asked.tasks);
  const name = `compare-${suites.name}`;
  return {
    name,
    async build(context) {
      const named = asked.a ?? settings.harness;
      const a = await harnessNamed(named, ".", context, asked.out, settings.agent);
      const b = await harnessNamed(asked.b ?? named, ".", context, asked.out, (settingsOfB ?? settings).agent);
      const pooled = suites.read(context.blobs, slice);
      const fair = fairUnits(pooled.tasks, [a, b], settings.seed ?? DEFAULTS.seed);
      if (fair.length === 0)
        throw new InputError(
          `${asked.tasks}: the champion was trained on these tasks, or its scorecard keeps them sealed. Give others.`,
        );
      const units = fair.slice(0, asked.maxTasks);
      const chosen = new Set(idsOf(units));
      const tasks = pooled.tasks.filter(({ id }) => chosen.has(id));

      const harnesses = { harness: a.harness, rivals: [b.harness] };
      const common = await freeze(
        {
          name,
          settings,
          settingsOfB,
          agent: oneshotAgent,
          attempts: 1,
          ...pooled,
          tasks,
          ...harnesses,
          metric: asked.metric,
        },
        context,
      );
      if (asked.goal === "cheaper" && !(common.model && contractOfSide(common, "b").model))
        throw new InputError("--goal cheaper needs an agent whose model calls are metered. Add --model.");
      const reused =
        asked.reuse === undefined ? undefined : await runsToReuse(asked.reuse, common, asked.trials, context);
      const mayStopEarly = asked.goal === "better" && !asked.keepGoing;
      const gate = asked.gate ?? (mayStopEarly && units.length > MAX_UNITS_FOR_EXACT ? "betting" : "exact");
      const also = [a.sourceExperiment?.dir, b.sourceExperiment?.dir, asked.reuse && resolve(asked.reuse)].flatMap(
        (dir) => dir ?? [],
      );
      const newShareOfA = 1 - (reused?.runs.length ?? 0) / (tasks.length * asked.trials);
      return {
        method: "compare",
        ...common,
        challenger: storeHarness(b.harness, context.blobs),
        origins: { a: a.origin, b: b.origin },
        units,
        leftOut: pooled.tasks.length - idsOf(fair).length,
        ...(units.length < fair.length && { beyondMax: fair.length - units.length }),
        ...(reused && { reused }),
        trials: asked.trials,
        test: testOf(asked, gate),
        goal: asked.goal,
        patience: asked.keepGoing ? null : PATIENCE,
        ...fromEarlierOfBoth(common, newShareOfA, context, { heldOut: [...chosen], out: asked.out, also }),
      };
    },
  };
}

/** A champion would score too well on its own train tasks, and a sealed scorecard must stay unseen. */
function fairUnits(tasks: readonly TaskContent[], harnesses: readonly HarnessWithOrigin[], seed: number): Unit[] {
  const inheritedSplits = harnesses.map((harness) => inheritedSplitOf(harness, tasks));
  return unitsOf(tasks, seed).filter((unit) => !inheritedSplits.some((splitOf) => splitOf(unit)));
}

/** Where the sides have their own models, a run's estimate is the mean over the runs that are still to be made. */
function fromEarlierOfBoth(
  common: Omit<Drafted, "method">,
  newShareOfA: number,
  context: DraftContext,
  where: Parameters<typeof fromEarlier>[2],
): ReturnType<typeof fromEarlier> {
  if (!common.sideB) return fromEarlier(common, context, where);
  const { reuse, estimate: a } = fromEarlier(contractOfSide(common, "a"), context, where);
  const { estimate: b } = fromEarlier(contractOfSide(common, "b"), context, where);
  const meanOf = (ofA: number, ofB: number) => (newShareOfA * ofA + ofB) / (newShareOfA + 1);
  return {
    reuse,
    estimate: {
      usd: a.usd === null || b.usd === null ? null : meanOf(a.usd, b.usd),
      tokens: Math.round(meanOf(a.tokens, b.tokens)),
      measured: a.measured && b.measured,
    },
  };
}
