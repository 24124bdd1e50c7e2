import type { DraftContext } from "../../experiment/draft.js";
import { fromEarlier } from "../../experiment/earlier-experiments.js";
import type { HarnessWithOrigin } from "../../experiment/harness-source.js";
import { InputError } from "../../input/error.js";
import type { Drafted } from "../../record/contract.js";
import { idsOf, SPLITS, type Split, type Splits, type Unit } from "../../record/design.js";
import { DEFAULT_SHARES, identityOf, splitsOf } from "../../tasks/splits.js";
import type { TaskContent } from "../../tasks/task.js";

/**
 * Tasks that a champion was trained on cannot test it or its descendants, and tasks that were sealed for it stay
 * sealed.
 */

/** The split that a unit must stay in because of the experiment that a harness came from, if any. */
export function inheritedSplitOf(
  { origin, sourceExperiment }: HarnessWithOrigin,
  tasks: readonly TaskContent[],
): (unit: Unit) => Split | undefined {
  const among = (identities: ReadonlySet<string> = new Set()) => {
    const ids = new Set(
      tasks.filter((task) => identities.size > 0 && identities.has(identityOf(task))).map(({ id }) => id),
    );
    return (unit: Unit) => unit.tasks.some((id) => ids.has(id));
  };
  const isTrained = among(new Set(origin.ancestor?.trained));
  const isSealed = among(sourceExperiment?.sealed);
  return (unit) => (isTrained(unit) ? "train" : isSealed(unit) ? "scorecard" : undefined);
}

/** Draws the splits at random, and then moves each unit that has an inherited split into that one. */
export function splitsWithInherited(
  harnesses: readonly HarnessWithOrigin[],
  tasks: readonly TaskContent[],
  shares: Readonly<Record<Split, number>> | undefined,
  seed: number,
): Record<Split, Unit[]> {
  const drawn = splitsOf(tasks, shares ?? DEFAULT_SHARES, seed);
  const inheritedSplits = harnesses.map((each) => inheritedSplitOf(each, tasks));
  // What one harness was trained on proves nothing, even where another has it sealed.
  const splitOf = (unit: Unit) =>
    SPLITS.find((split) => inheritedSplits.some((inheritedSplit) => inheritedSplit(unit) === split));
  const splits: Record<Split, Unit[]> = { train: [], validation: [], scorecard: [] };
  for (const split of SPLITS) for (const unit of drawn[split]) splits[splitOf(unit) ?? split].push(unit);
  return splits;
}

/** What earlier experiments tell a search on these splits. Those that its harnesses came from count, wherever they lie. */
export const fromEarlierOnSplits = (
  drafted: Omit<Drafted, "method">,
  context: DraftContext,
  { splits, harnesses, out }: { splits: Splits; harnesses: readonly HarnessWithOrigin[]; out: string | undefined },
): ReturnType<typeof fromEarlier> =>
  fromEarlier(drafted, context, {
    heldOut: idsOf([...splits.validation, ...splits.scorecard]),
    out,
    also: harnesses.flatMap(({ sourceExperiment }) => sourceExperiment?.dir ?? []),
  });

/** Refuses a suite that leaves one of the `needed` splits empty. */
export function requireTasksIn(
  splits: Record<Split, Unit[]>,
  needed: readonly Split[],
  suite: string | undefined,
): void {
  const empty = needed.find((split) => splits[split].length === 0);
  if (empty)
    throw new InputError(
      `${suite}: no task is left for the ${empty} split. Add tasks, or change "split" in their task.json.`,
    );
}
