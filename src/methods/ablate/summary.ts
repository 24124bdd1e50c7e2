import { dataOf } from "../../record/events.js";
import { decisionsOf } from "../../record/method-steps.js";
import { rounded } from "../../record/pair-statistics.js";
import type { RecordOf } from "../../record/record.js";
import { mean } from "../../stats/sums.js";
import { certifiedSummary } from "../shared/champion.js";
import { type AblateContract, PartsMeasured, UnitAblated } from "./contract.js";
import { isMissing, partResults } from "./effects.js";

/** An ablation's result. Its champion is the trimmed harness. */
export function ablationSummary(record: RecordOf<AblateContract>) {
  const { events, contract } = record;
  const units = decisionsOf(events, UnitAblated);
  const runs = units.flatMap((unit) => unit.runs);
  const [measured] = decisionsOf(events, PartsMeasured);
  const results = measured?.parts ?? partResults(units, contract, false);
  return {
    parts: contract.parts.flatMap(({ name, kind, tokens }, part) =>
      results[part] ? { name, kind, tokens, ...results[part] } : [],
    ),
    isMeasured: measured !== undefined,
    units: units.length,
    runs: runs.length,
    missing: runs.filter(isMissing).length,
    rate: runs.length > 0 ? rounded(mean(runs.map(({ value }) => value))) : null,
    runsUsed: dataOf(events, "run.ended").length,
    ...certifiedSummary(record, contract.holdout),
  };
}

export type AblateResult = ReturnType<typeof ablationSummary>;
