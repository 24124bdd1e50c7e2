import { oneshotAgent } from "../../agents/oneshot/agent.js";
import type { ExperimentDraft } from "../../experiment/draft.js";
import { freeze } from "../../experiment/freeze.js";
import { harnessNamed } from "../../experiment/harness-source.js";
import type { Settings } from "../../experiment/settings.js";
import { partsOf } from "../../harness/parts.js";
import { InputError } from "../../input/error.js";
import { idsOf, type Unit } from "../../record/design.js";
import { count } from "../../report/text.js";
import { PooledSuites } from "../../tasks/pooled-suites.js";
import type { Slice } from "../../tasks/slice.js";
import { unitsOf } from "../../tasks/splits.js";
import { fromEarlierOnSplits, splitsWithInherited } from "../shared/inherited-splits.js";
import { testOf } from "../shared/test-settings.js";
import type { AblateContract } from "./contract.js";
import type { AblateFlags } from "./settings.js";

const MAX_PARTS = 64;
const MIN_UNITS = 5;
/** Pairs of runs beyond one for each part, from which the noise is measured. */
const SPARE_PAIRS = 8;

/** The tunable numbers that a contract freezes. */
export const ABLATION = { costShare: 0.2, leastCost: 0.05 };

export function draftAblation(asked: AblateFlags, slice: Slice, settings: Settings): ExperimentDraft<AblateContract> {
  const suites = new PooledSuites(asked.tasks);
  const name = `ablate-${suites.name}`;
  return {
    name,
    async build(context) {
      const named = await harnessNamed(asked.harness ?? settings.harness, ".", context, asked.out, settings.agent);
      const { harness, origin } = named;
      const parts = partsOf(harness, context.blobs);
      if (parts.length === 0)
        throw new InputError(`${origin.label}: there are no instructions, skills, rules or layers to take out.`);
      if (parts.length > MAX_PARTS)
        throw new InputError(
          `${origin.label}: it has ${parts.length} parts, and the limit is ${MAX_PARTS}. Put its lines under fewer headings.`,
        );

      const pooled = suites.read(context.blobs, slice);
      const { tasks } = pooled;
      const common = await freeze(
        { name, settings, agent: oneshotAgent, attempts: 1, ...pooled, harness, metric: asked.metric },
        context,
      );
      const share = asked.holdout ?? defaultHoldout(unitsOf(tasks, common.seed).length);
      const splits = splitsWithInherited(
        [named],
        tasks,
        { train: 1 - share, validation: share, scorecard: 0 },
        common.seed,
      );
      requireEnoughRuns(splits.train, parts.length, asked);

      const { reuse, estimate } = fromEarlierOnSplits(common, context, { splits, harnesses: [named], out: asked.out });
      const test = testOf({ ...asked, margin: asked.margin ?? 0.1 }, "exact");
      const pairs = Math.ceil(asked.trials / 2);
      return {
        method: "ablate",
        ...common,
        parts,
        trials: asked.trials,
        holdout: { origin, splits, test, goal: "no-worse", trials: pairs, maxCostRatio: 2, reuse },
        ...ABLATION,
        estimate,
      };
    },
  };
}

/** Under ten held-out tasks could show next to nothing, and the parts need about forty. */
const defaultHoldout = (units: number): number => (units < 50 ? 0 : Math.min(0.5, 1 - 40 / units));

function requireEnoughRuns(units: readonly Unit[], parts: number, { tasks, trials, holdout }: AblateFlags): void {
  const counted =
    idsOf(units).length > units.length ? `${count(units.length, "group")} of tasks` : count(units.length, "task");
  if (units.length < MIN_UNITS)
    throw new InputError(
      `${tasks}: the parts would be measured on ${counted}, and that takes at least ${MIN_UNITS}. Add tasks${holdout ? ", or lower --holdout" : ""}.`,
    );
  const pairs = parts + SPARE_PAIRS;
  const needed = 2 * Math.ceil(pairs / idsOf(units).length);
  if (trials < needed)
    throw new InputError(
      `${count(idsOf(units).length * trials, "run")} cannot tell ${parts} parts apart. Pass --trials ${needed} or more, or add tasks.`,
    );
}
