import type { SequentialTest } from "../../lab/sequential-test.js";
import { pairedInterval } from "../../stats/paired.js";
import type { CompareContract } from "./contract.js";

/** Why a comparison should stop before its next wave, if it should. */
export function reasonToStop(evidence: SequentialTest, contract: CompareContract) {
  const { test, patience, units, tasks, trials, goal } = contract;
  const { decision } = evidence;
  // A saving is tested once, on all the tasks, unless B has already lost.
  if (decision === "worse" || (decision !== "inconclusive" && goal !== "cheaper")) return "clear";
  if (evidence.hasTooManyMissing(tasks.length * trials)) return "no-evidence";
  if (!patience || goal === "cheaper" || evidence.units === units.length) return undefined;
  const isUnlikely =
    evidence.below.gain.wealth.rejects(test.futility) || (test.early && isOutOfReach(evidence, contract));
  return isUnlikely && !isOtherAnswerNear(evidence, contract, patience) ? "hopeless" : undefined;
}

/** Whether the last task will hardly show a gain, even if those to come go as well as can be hoped. */
function isOutOfReach(evidence: SequentialTest, { test, units }: CompareContract): boolean {
  const hoped = Math.max(test.gain, pairedInterval(evidence.bestDifferences, test.futility)[1]);
  return evidence.above.zero.chanceToReject(units.length - evidence.units, hoped) < test.futility;
}

function isOtherAnswerNear(
  { unitsTo, units: seen }: SequentialTest,
  { test, units }: CompareContract,
  patience: NonNullable<CompareContract["patience"]>,
): boolean {
  // The exact test gives most of its answers after the last task.
  if (test.early)
    return (
      unitsTo.worse <= units.length ||
      (unitsTo.equivalent <= units.length && units.length <= seen + patience.equivalent)
    );
  return (["worse", "equivalent"] as const).some(
    (answer) => unitsTo[answer] <= Math.min(units.length, seen + patience[answer]),
  );
}
