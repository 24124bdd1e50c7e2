import { chunk } from "simple-statistics";
import { scoreOf } from "../../shell/verdict.js";
import type { Harness } from "../harness/harness.js";
import { checkValue, isCheckMetric, isInMetric } from "../record/checks.js";
import type { PairedUnit } from "../record/decisions.js";
import type { Test, Unit } from "../record/design.js";
import { isEvidence, type Outcome } from "../record/outcome.js";
import { rounded } from "../record/pair-statistics.js";
import { pairedPlace } from "../record/pairs.js";
import { sum } from "../record/spend.js";
import type { PairUsage } from "../record/usage.js";
import { Draws } from "../stats/draws.js";
import type { Task } from "../tasks/task.js";
import type { Lab } from "./lab.js";
import type { Run } from "./results.js";

type Result = Pick<Run, "spend" | "seconds" | "checks"> & {
  readonly outcome: Outcome;
  readonly last?: Pick<NonNullable<Run["last"]>, "verdict"> | undefined;
};

/** A run without evidence is worth nothing. Scores are rounded, as decisions are compared on replay. */
export const runValue = (run: Result, metric: Test["metric"]): number => knownValue(run, metric) ?? 0;

/** Null where the metric is a check that gave no result. */
export function knownValue({ outcome, last, checks }: Result, metric: Test["metric"]): number | null {
  if (!isCheckMetric(metric)) return metric ? rounded(scoreOf(last?.verdict)) : Number(outcome === "green");
  const value = checkValue(outcome, checks, metric);
  return value === null ? null : rounded(value);
}

/** Whether a model's answer has a part in this metric on this task. */
const isAsked = ({ settings }: Task, metric: string): boolean =>
  Object.entries(settings.checks ?? {}).some(([name, { question }]) => question && isInMetric(name, metric));

export type UnitWithUsage = PairedUnit & { readonly usage: readonly PairUsage[] };

/** One side of a pair. */
export type Side = (lab: Lab, task: Task, trial: number) => Promise<Result>;

/** What all the pairs of one experiment share. */
export interface PairSettings {
  readonly seed: number;
  readonly test: Test;
  readonly taskNamed: (id: string) => Task;
}

export interface Pairing extends PairSettings {
  readonly stage: PairedUnit["stage"];
  readonly a: Side;
  readonly b: Side;
  readonly trials: number;
}

/** The judge has its own retries. A run without evidence is not made again, as losing a red would then buy a second chance. */
export const sideOf =
  (harness: Harness, attempts?: number): Side =>
  (lab, task) =>
    lab.run(harness, task, attempts === undefined ? {} : { attempts });

/** Runs both sides on these units at once, pair by pair, with a seeded draw for which side of a pair starts first. */
export async function runPairs(lab: Lab, pairing: Pairing, units: readonly Unit[]): Promise<UnitWithUsage[]> {
  const { stage, trials, seed, taskNamed } = pairing;
  const pairOn = async ({ task, trial }: { task: string; trial: number }) => {
    const order = new Draws(seed, stage, task, trial).next() < 0.5 ? (["a", "b"] as const) : (["b", "a"] as const);
    const results = await lab.wave(order, (side) =>
      pairing[side](lab.at(pairedPlace({ stage, task, trial, side })), taskNamed(task), trial),
    );
    const [a, b] = order[0] === "a" ? results : results.reverse();
    if (!a || !b) throw new Error("A pair lacks a side.");
    return { task, trial, a, b };
  };
  const finished = await lab.wave(units, async (unit) => ({
    unit,
    pairs: await lab.wave(
      unit.tasks.flatMap((task) => Array.from({ length: trials }, (_, trial) => ({ task, trial }))),
      pairOn,
    ),
  }));
  return lab.wave(finished, async ({ unit, pairs }) => {
    const decision = pairedUnitOf(pairing, unit.name, pairs);
    await lab.at(stage, unit.tasks[0] ?? "").record(decision);
    const usageOf = (run: Result) => ({
      isGreen: run.outcome === "green",
      ...(run.outcome === "unjudged" && { checkShare: runValue(run, pairing.test.metric) }),
      spend: run.spend,
      seconds: run.seconds,
    });
    return {
      ...decision,
      usage: wholePairs(pairs).map(({ a, b }) => ({ unit: unit.name, a: usageOf(a), b: usageOf(b) })),
    };
  });
}

type RunPair = { readonly task: string; readonly trial: number } & Record<"a" | "b", Result>;

/** A run without evidence has no known cost, and would make its side look cheap. */
const wholePairs = (pairs: readonly RunPair[]) =>
  pairs.filter(({ a, b }) => isEvidence(a.outcome) && isEvidence(b.outcome));

export function pairedUnitOf(
  { stage, test: { metric }, taskNamed }: Pick<Pairing, "stage" | "test" | "taskNamed">,
  unit: string,
  pairs: readonly RunPair[],
): PairedUnit {
  const whole = wholePairs(pairs);
  const bySide = <T>(of: (results: Result[]) => T) => ({
    a: of(whole.map(({ a }) => a)),
    b: of(whole.map(({ b }) => b)),
  });
  return {
    kind: "unit",
    stage,
    unit,
    pairs: pairs.map(({ task, trial, a, b }) => ({
      task,
      trial,
      a: a.outcome,
      b: b.outcome,
      ...(metric && { scores: { a: knownValue(a, metric), b: knownValue(b, metric) } }),
    })),
    ...(isCheckMetric(metric) && {
      check: metric,
      isModelMarked: pairs.some(({ task }) => isAsked(taskNamed(task), metric)),
    }),
    cost: bySide((results) => sum(results.map(({ spend }) => spend))),
  };
}

/** Visits every unit, a wave at a time, whatever the results. */
export async function runAllPairs(lab: Lab, pairing: Pairing, units: readonly Unit[]): Promise<UnitWithUsage[]> {
  const results: UnitWithUsage[] = [];
  for (const some of chunk(units, pairing.test.wave)) results.push(...(await runPairs(lab, pairing, some)));
  return results;
}

/** A side whose run on each task and trial is made once, and stands in every pair that asks for it. */
export function once(side: Side): Side {
  const made = new Map<string, ReturnType<Side>>();
  return (lab, task, trial) => {
    const key = `${task.id}/${trial}`;
    const result = made.get(key) ?? side(lab, task, trial);
    made.set(key, result);
    return result;
  };
}

/**
 * Runs a stage's pairs on all of its tasks, so that early stopping cannot bias its result, and records that it is
 * complete.
 */
export async function runWholeStage(lab: Lab, pairing: Pairing, units: readonly Unit[], tries = 1): Promise<void> {
  await runAllPairs(lab, pairing, units);
  await lab.at(pairing.stage).record({ kind: "closed", stage: pairing.stage, tries: rounded(tries) });
}
