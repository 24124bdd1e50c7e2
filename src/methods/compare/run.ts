import { chunk } from "simple-statistics";
import { loadHarness } from "../../harness/harness.js";
import type { Algorithm } from "../../lab/lab.js";
import { type Pairing, runPairs, sideOf } from "../../lab/pairs.js";
import { finiteOrNull, SequentialTest } from "../../lab/sequential-test.js";
import type { CompareContract } from "./contract.js";

/** Is B better than A? Visits each unit once, until the answer is clear or hopeless. */
export const compare: Algorithm<CompareContract> = async (contract, lab) => {
  const { test, units, trials, seed } = contract;
  const a = sideOf(loadHarness(contract.harness, lab.blobs));
  const b = sideOf(loadHarness(contract.challenger, lab.blobs));
  const pairing: Pairing = { stage: "compare", a, b, trials, seed, test, taskNamed: lab.task };
  const evidence = new SequentialTest(test);
  let stopped: ReturnType<typeof reasonToStop>;
  for (const wave of chunk(units, test.wave)) {
    for (const unit of await runPairs(lab, pairing, wave)) evidence.add(unit);
    stopped = reasonToStop(evidence, contract);
    if (stopped) break;
  }
  const { decision, unitsTo } = evidence;
  await lab.at("compare").record({
    kind: "comparison",
    decision,
    stopped: evidence.lacksEvidence ? "no-evidence" : (stopped ?? "out-of-tasks"),
    unitsNeeded: decision === "inconclusive" ? finiteOrNull(Math.min(...Object.values(unitsTo))) : null,
  });
};

function reasonToStop(evidence: SequentialTest, { test, patience, units, tasks, trials }: CompareContract) {
  if (evidence.decision !== "inconclusive") return "clear";
  if (evidence.hasTooManyMissing(tasks.length * trials)) return "no-evidence";
  if (!patience || evidence.units === units.length || !evidence.below.gain.rejects(test.futility)) return undefined;
  const { unitsTo } = evidence;
  const isNear = (answer: keyof typeof patience) =>
    unitsTo[answer] <= Math.min(units.length, evidence.units + patience[answer]);
  return isNear("worse") || isNear("equivalent") ? undefined : "hopeless";
}
