import type { Blobs } from "../../../spine/blobs.js";
import type { Plan } from "../../report/method.js";
import { harnessRow } from "../../report/plan.js";
import { count } from "../../report/text.js";
import { describeForecast } from "../shared/forecast-text.js";
import type { CompareContract } from "./contract.js";

export function planComparison(contract: CompareContract, blobs: Blobs): Plan {
  const { tasks, trials, units, leftOut, origins, harness, challenger } = contract;
  const maxRuns = 2 * tasks.length * trials;
  const others =
    leftOut > 0 ? `; ${leftOut} more are left out, as a champion was trained on them or has them sealed` : "";
  return {
    work: `${count(tasks.length, "task")} x ${count(trials, "pair")}: at most ${count(maxRuns, "run")}${others}`,
    maxRuns,
    units,
    harnesses: [harnessRow("A", origins.a, harness, blobs), harnessRow("B", origins.b, challenger, blobs)],
    variesAttempts: true,
    forecast() {
      const divide = (runs: number) => ({ pairs: trials, runs, search: null });
      const forecast = describeForecast({ ...contract, maxRuns, isCheaper: false, divide });
      if (harness.doc === challenger.doc)
        forecast.warnings.push("A and B are the same harness, so any difference will be noise.");
      return forecast;
    },
  };
}
