import { chunk } from "simple-statistics";
import { loadHarness, storeHarness } from "../../harness/harness.js";
import { withoutParts } from "../../harness/parts.js";
import type { Algorithm } from "../../lab/lab.js";
import { knownValue } from "../../lab/pairs.js";
import type { Unit } from "../../record/design.js";
import { ABLATE_PLACE, type AblateContract, type UnitAblated } from "./contract.js";
import { partResults } from "./effects.js";
import { halvesOf } from "./halves.js";

/** Runs each train task with random halves of the parts, and then tests the harness without those that hurt or only cost. */
export const ablate: Algorithm<AblateContract> = async (contract, lab) => {
  const { parts, holdout } = contract;
  const { splits, test } = holdout;
  const whole = loadHarness(contract.harness, lab.blobs);
  const keeping = (has: readonly boolean[]) =>
    withoutParts(
      whole,
      parts.filter((_, part) => !has[part]),
      lab.blobs,
    );

  const runUnit = async ({ name, tasks }: Unit): Promise<UnitAblated> => {
    const planned = tasks.flatMap((task) => halvesOf(task, contract).map((has, trial) => ({ task, trial, has })));
    const runs = await lab.wave(planned, async ({ task, trial, has }) => {
      const run = await lab.at(ABLATE_PLACE, task, trial).run(keeping(has), lab.task(task));
      const value = knownValue(run, test.metric);
      return {
        task,
        has: has.map(Number).join(""),
        outcome: run.outcome,
        value: value ?? 0,
        ...(value === null && { isUnmarked: true as const }),
        spend: run.spend,
      };
    });
    return { kind: "ablated", unit: name, runs };
  };
  const units: UnitAblated[] = [];
  for (const wave of chunk(splits.train, test.wave))
    for (const unit of await lab.wave(wave, runUnit)) {
      await lab.at(ABLATE_PLACE, unit.runs[0]?.task ?? "").record(unit);
      units.push(unit);
    }

  const results = partResults(units, contract, true);
  await lab.at(ABLATE_PLACE).record({ kind: "parts", parts: results });
  if (!results.some(({ removed }) => removed)) return;
  const trimmed = keeping(results.map(({ removed }) => !removed));
  if (splits.validation.length > 0) await lab.certify(trimmed);
  else
    await lab
      .at("search")
      .record({ kind: "frozen", champion: storeHarness(trimmed, lab.blobs), reason: "chosen", pairs: 0 });
};
