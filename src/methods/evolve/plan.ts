import type { Blobs } from "../../../spine/blobs.js";
import type { Plan } from "../../report/method.js";
import { harnessRow } from "../../report/plan.js";
import { count } from "../../report/text.js";
import { describeForecast, describeSplits } from "../shared/forecast-text.js";
import { type EvolveContract, openedStages } from "./contract.js";
import { plannedEvolution } from "./forecast.js";

export function planEvolution(contract: EvolveContract, blobs: Blobs): Plan {
  const { splits, limits, goal, surfaces, pooling, maxCostRatio, costPer } = contract;
  const { maxRuns = 0, rounds = 0 } = limits;
  const aim = `a ${goal} harness${goal === "better" ? ` at up to ${maxCostRatio} times the seed's cost${costPer === "green" ? " for a green" : ""}` : ""}`;
  const edits = `by edits to its ${surfaces.join(", ")}${pooling ? `, chosen by a ${pooling.selector}` : ""}`;
  return {
    work: `${aim}, ${edits}; ${describeSplits(splits)}; at most ${count(maxRuns, "run")} and ${count(rounds, "proposal")}`,
    // The runs of an opened stage come on top.
    maxRuns: openedStages(contract).length > 0 ? null : maxRuns,
    units: Object.values(splits).flat(),
    harnesses: [harnessRow("seed", contract.origin, contract.harness, blobs)],
    forecast: () => describeForecast(plannedEvolution(contract)),
  };
}
