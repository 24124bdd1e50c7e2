import { chunk } from "simple-statistics";
import { loadHarness } from "../../harness/harness.js";
import type { Algorithm } from "../../lab/lab.js";
import { type Pairing, runPairs, type Side, sideOf } from "../../lab/pairs.js";
import { SequentialTest } from "../../lab/sequential-test.js";
import type { Reused } from "../../record/reused.js";
import { finiteOrNull } from "../../stats/finite.js";
import type { CompareContract } from "./contract.js";
import { reasonToStop } from "./stopping.js";

/** Is B better than A? Visits each unit once, until the answer is clear or hopeless. */
export const compare: Algorithm<CompareContract> = async (contract, lab) => {
  const { test, units, trials, seed } = contract;
  const a = reusing(contract.reused, sideOf(loadHarness(contract.harness, lab.blobs)));
  const b = sideOf(loadHarness(contract.challenger, lab.blobs));
  const pairing: Pairing = { stage: "compare", a, b, trials, seed, test, taskNamed: lab.task };
  const evidence = new SequentialTest(test);
  let stopped: ReturnType<typeof reasonToStop>;
  for (const wave of chunk(units, test.wave)) {
    for (const unit of await runPairs(lab, pairing, wave)) evidence.add(unit);
    stopped = reasonToStop(evidence, contract);
    if (stopped) break;
  }
  if (evidence.units === units.length) evidence.finish();
  const { decision, unitsTo } = evidence;
  await lab.at("compare").record({
    kind: "comparison",
    decision,
    stopped: evidence.lacksEvidence
      ? "no-evidence"
      : (stopped ?? (decision === "inconclusive" ? "out-of-tasks" : "clear")),
    unitsNeeded: decision === "inconclusive" ? finiteOrNull(Math.min(...Object.values(unitsTo))) : null,
  });
};

/** A side that makes only the runs which were not taken from an earlier experiment. */
function reusing(reused: Reused | undefined, side: Side): Side {
  const taken = new Map(reused?.runs.map((run) => [`${run.task}/${run.trial}`, run]));
  return async (lab, task, trial) => taken.get(`${task.id}/${trial}`) ?? side(lab, task, trial);
}
