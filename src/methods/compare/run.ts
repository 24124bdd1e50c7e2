import { chunk } from "simple-statistics";
import { loadHarness } from "../../harness/harness.js";
import type { Method } from "../../lab/lab.js";
import { type Pairing, sideOf, tasksOf, weigh } from "../../lab/pairs.js";
import { finiteOrNull, SequentialTest } from "../../lab/sequential-test.js";
import type { ContractOf } from "../../record/contract.js";

/** Is B better than A? Visits each unit once, until the answer is clear or hopeless. */
export const compare: Method<ContractOf<"compare">> = async (contract, lab) => {
  const { test, units, trials, seed } = contract;
  const a = sideOf(loadHarness(contract.harness, lab.blobs));
  const b = sideOf(loadHarness(contract.challenger, lab.blobs));
  const pairing: Pairing = { stage: "compare", a, b, trials, seed, test, taskNamed: tasksOf(contract, lab) };
  const scale = new SequentialTest(test);
  let stopped: ReturnType<typeof reasonToStop>;
  for (const wave of chunk(units, test.wave)) {
    for (const unit of await weigh(lab, pairing, wave)) scale.add(unit);
    stopped = reasonToStop(scale, contract);
    if (stopped) break;
  }
  const { decision, unitsTo } = scale;
  await lab.at("compare").decide({
    kind: "comparison",
    decision,
    stopped: scale.lacksEvidence ? "no-evidence" : (stopped ?? "out-of-tasks"),
    unitsNeeded: decision === "inconclusive" ? finiteOrNull(Math.min(...Object.values(unitsTo))) : null,
  });
};

function reasonToStop(scale: SequentialTest, { test, patience, units, tasks, trials }: ContractOf<"compare">) {
  if (scale.decision !== "inconclusive") return "clear";
  if (scale.isPastSaving(tasks.length * trials)) return "no-evidence";
  if (!patience || scale.units === units.length || !scale.below.gain.rejects(test.futility)) return undefined;
  const { unitsTo } = scale;
  const isNear = (answer: keyof typeof patience) =>
    unitsTo[answer] <= Math.min(units.length, scale.units + patience[answer]);
  return isNear("worse") || isNear("equivalent") ? undefined : "hopeless";
}
