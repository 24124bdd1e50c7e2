import { grouped } from "../stats/grouped.js";
import { mean } from "../stats/sums.js";
import { ALL_CHECKS, checkValue, marksFor, shareOf } from "./checks.js";
import type { Contract } from "./contract.js";
import { unitKeyOf } from "./design.js";
import { dataOf, type Event, type Events } from "./events.js";
import { meanRate } from "./pair-statistics.js";
import { pairedRunAt, reusedRuns } from "./pairs.js";

type Ended = Pick<Events["run.ended"], "place" | "task" | "outcome" | "checks" | "checkSpend">;

export interface CheckRate {
  /** Runs that passed, out of those with a result. */
  readonly passed: number;
  readonly total: number;
  readonly noResult: number;
  /** Over tasks, where a group counts as one. Null without any result. */
  readonly rate: number | null;
  readonly interval: readonly number[] | null;
  /** The rate as a metric, where a run that failed its tests counts as failing the check. */
  readonly metricRate: number | null;
}

/** Where two harnesses were compared, a check has a rate for each side, and none over both. */
export type CheckResult = { readonly modelMarked: boolean } & (CheckRate | Record<"a" | "b", CheckRate>);

/** The runs that ended, each as it last stood, and the reused ones on the tasks that were reached. */
export function endedRuns({ reused }: Pick<Contract, "reused">, events: readonly Event[]): Ended[] {
  const made = [...new Map(dataOf(events, "run.ended").map((run) => [run.place, run])).values()];
  const reached = new Set(made.map(({ task }) => task));
  return [...made, ...reusedRuns({ reused }).filter(({ task }) => reached.has(task))];
}

/** The runs on each side of a comparison, or of a champion's final test. Undefined where there was neither. */
export function comparedRuns(runs: readonly Ended[]): Record<"a" | "b", Ended[]> | undefined {
  const on = (side: "a" | "b") =>
    runs.filter(({ place }) => {
      const paired = pairedRunAt(place);
      return paired?.side === side && (paired.stage === "compare" || paired.stage === "validation");
    });
  const sides = { a: on("a"), b: on("b") };
  return sides.a.length + sides.b.length > 0 ? sides : undefined;
}

/** Each check's rate, by name. With several checks, `ALL_CHECKS` has the share of them that a run passes. */
export function checkRatesOf({ checks, tasks, reused }: Contract, events: readonly Event[]) {
  if (!checks) return undefined;
  const units = new Map(tasks.map((task) => [task.id, unitKeyOf(task)]));
  const runs = endedRuns({ reused }, events);
  const sides = comparedRuns(runs);
  const overUnits = (own: readonly Ended[], valueFor: (run: Ended) => number | null) => {
    const known = own.filter((run) => valueFor(run) !== null);
    const byUnit = [...grouped(known, ({ task }) => units.get(task) ?? task).values()];
    return byUnit.length > 0 ? meanRate(byUnit.map((each) => mean(each.map((run) => valueFor(run) ?? 0)))) : undefined;
  };
  const rateOf = (name: string, all: readonly Ended[]): CheckRate => {
    const own = all.filter((run) => marksFor(name, run.checks).length > 0);
    const shareIn = (run: Ended) => shareOf(marksFor(name, run.checks));
    const shares = own.map(shareIn);
    const found = overUnits(own, shareIn);
    return {
      passed: shares.filter((share) => share === 1).length,
      total: shares.filter((share) => share !== null).length,
      noResult: shares.filter((share) => share === null).length,
      rate: found?.rate ?? null,
      interval: found?.interval ?? null,
      metricRate: overUnits(own, (run) => checkValue(run.outcome, run.checks, name))?.rate ?? null,
    };
  };
  const together = { name: ALL_CHECKS, modelMarked: checks.list.some(({ modelMarked }) => modelMarked) };
  const rows = checks.list.length > 1 || checks.metric === ALL_CHECKS ? [...checks.list, together] : checks.list;
  return Object.fromEntries(
    rows.map(({ name, modelMarked }): [string, CheckResult] => [
      name,
      { modelMarked, ...(sides ? { a: rateOf(name, sides.a), b: rateOf(name, sides.b) } : rateOf(name, runs)) },
    ]),
  );
}
