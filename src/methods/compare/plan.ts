import type { Blobs } from "../../../spine/blobs.js";
import { contractOfSide } from "../../record/sides.js";
import type { Plan } from "../../report/method.js";
import { harnessRow } from "../../report/plan.js";
import { count } from "../../report/text.js";
import { grouped } from "../../stats/grouped.js";
import { total } from "../../stats/sums.js";
import { describeForecast } from "../shared/forecast-text.js";
import type { CompareContract } from "./contract.js";
import { reusedWarnings } from "./reuse-text.js";
import { sideNames } from "./side-names.js";

export function planComparison(contract: CompareContract, blobs: Blobs): Plan {
  const { tasks, trials, units, leftOut, origins, harness, challenger, reused, beyondMax } = contract;
  const maxRuns = 2 * tasks.length * trials - (reused?.runs.length ?? 0);
  const others =
    leftOut > 0 ? `; ${leftOut} more are left out, as a champion was trained on them or has them sealed` : "";
  const ofB = contractOfSide(contract, "b");
  const names = sideNames({ ...contract, harness: origins.a.label }, { ...ofB, harness: origins.b.label });
  return {
    work: `${count(tasks.length, "task")} x ${count(trials, "pair")}: at most ${count(maxRuns, reused ? "new run" : "run")}${others}${beyondMax ? `; --max-tasks leaves out ${beyondMax}` : ""}`,
    maxRuns,
    units,
    harnesses: [harnessRow("A", origins.a, harness, blobs), harnessRow("B", origins.b, challenger, blobs)],
    variesAttempts: true,
    rows: [
      ...(contract.sideB && names ? [["compares", `A (${names.a}) with B (${names.b})`]] : []),
      ...(reused
        ? [
            [
              "reuses",
              `${count(reused.runs.length, "run")} of A from ${reused.label}, head ${reused.head.slice(0, 12)}`,
            ],
          ]
        : []),
    ],
    forecast() {
      const divide = (runs: number) => ({ pairs: trials, runs: withReused(runs, contract), search: null });
      const forecast = describeForecast({
        ...contract,
        model: contract.model ?? ofB.model,
        maxRuns,
        isCheaper: false,
        divide,
      });
      forecast.warnings.push(...reusedWarnings(reused));
      const isSameAgent = !sideNames({ ...contract, harness: "" }, { ...ofB, harness: "" });
      if (harness.doc === challenger.doc && isSameAgent)
        forecast.warnings.push("A and B are the same harness, so any difference will be noise.");
      return forecast;
    },
  };
}

/** The runs that so many new ones complete: themselves, and the reused runs of the units that they reach. */
function withReused(newRuns: number, { units, trials, reused }: CompareContract): number {
  const byTask = grouped(reused?.runs ?? [], ({ task }) => task);
  let needed = 0;
  let free = 0;
  for (const { tasks } of units) {
    const taken = total(tasks.map((task) => byTask.get(task)?.length ?? 0));
    needed += 2 * trials * tasks.length - taken;
    if (needed > newRuns) break;
    free += taken;
  }
  return newRuns + free;
}
