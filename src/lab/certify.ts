import type { RunBudget } from "../methods/evolve/run-budget.js";
import { affordable } from "../methods/shared/forecast.js";
import type { ContractOf } from "../record/contract.js";
import type { Decision, Obstacle, Weighed } from "../record/decisions.js";
import { idsOf } from "../record/design.js";
import { agreeing, anytimeInterval, type Interval, measure, missingIn, worstCase } from "../record/pair-statistics.js";
import { costRatio, sum } from "../record/spend.js";
import { Wealth } from "../stats/betting.js";
import { Draws } from "../stats/draws.js";
import { bootstrap, isNonZero, signFlip } from "../stats/paired.js";
import { total } from "../stats/sums.js";
import type { Lab } from "./lab.js";
import { type Pairing, type Timed, weigh, weighAll } from "./pairs.js";
import { finiteOrNull, SequentialTest } from "./sequential-test.js";

type Certification = Extract<Decision, { kind: "certification" }>;

interface Gate {
  readonly contract: ContractOf<"evolve">;
  readonly pairing: Pairing;
  readonly budget: RunBudget;
  /** What a pair's runs cost here, against the runs so far. */
  readonly markup: number;
}

interface Found extends Pick<Certification, "stopped" | "unitsNeeded"> {
  readonly units: readonly Timed[];
  readonly isProven: boolean;
  readonly interval: Interval;
}

/** The one look at the validation split: the champion against the seed, on fresh runs, with each unit visited once. */
export async function certify(lab: Lab, gate: Gate): Promise<Certification> {
  const { goal, test, maxCostRatio, maxTimeRatio, recipe } = gate.contract;
  const { units, isProven, ...found } = await (gate.contract.gate === "betting" ? byBetting : byFixedSize)(lab, gate);
  const { cost, missing, pairs } = measure(units);
  const seconds = (side: "a" | "b") => total(units.map((unit) => unit.seconds[side]));
  const stands: Record<Obstacle, boolean> = {
    unproven: !isProven,
    "no-evidence": missing > test.maxMissing * pairs,
    "too-costly": cost.ratio > maxCostRatio,
    "too-slow": maxTimeRatio !== null && seconds("b") > maxTimeRatio * seconds("a"),
    "not-cheaper":
      goal === "cheaper" &&
      !(cost.ratio <= 1 - recipe.saving.least && new Wealth(0, test, units.map(saving)).rejects(test.alpha)),
  };
  const obstacles = (Object.keys(stands) as Obstacle[]).filter((obstacle) => stands[obstacle]);
  return { kind: "certification", promoted: obstacles.length === 0, obstacles, ...found, spend: lab.spent() };
}

/** After the proof it goes on to the last unit, as an estimate taken at the moment of proof would be a lucky one. */
async function byBetting(lab: Lab, { contract, pairing, budget, markup }: Gate): Promise<Found> {
  const { test, goal, splits } = contract;
  const scale = new SequentialTest(test);
  const wealth = goal === "better" ? scale.above.zero : scale.above.minusMargin;
  const planned = splits.validation.map(() => ({ pairs: pairing.trials }));
  const units: Timed[] = [];
  let stopped: Found["stopped"] | undefined;
  while (!stopped) {
    await budget.read();
    const wave = affordable(
      splits.validation.slice(units.length, units.length + test.wave),
      pairing.trials,
      budget.left(markup),
    );
    for (const unit of await weigh(lab, pairing, wave)) {
      units.push(unit);
      scale.add(unit);
      budget.count(2 * unit.pairs.length, sum([unit.cost.a, unit.cost.b]));
    }
    const isRefuted = (goal === "better" ? scale.below.gain : scale.below.zero).rejects(test.alpha);
    const isHopeless =
      scale.isPastSaving(idsOf(splits.validation).length * pairing.trials) ||
      (!wealth.rejects(test.alpha) && (isRefuted || !wealth.couldReject(test.alpha, planned.slice(units.length))));
    if (units.length === planned.length) stopped = "out-of-tasks";
    else if (wave.length === 0) stopped = "budget";
    else if (isHopeless) stopped = "hopeless";
  }
  const isProven = wealth.rejects(test.alpha);
  const unitsNeeded = isProven ? null : finiteOrNull(wealth.tasksToReject(test.alpha));
  return { units, isProven, stopped, unitsNeeded, interval: anytimeInterval(units, test) };
}

/** The bootstrap promotes too often on fewer units than this, or where fewer than a third as many differ. */
const UNITS_TO_BOOTSTRAP = 30;

async function byFixedSize(lab: Lab, { contract, pairing, budget, markup }: Gate): Promise<Found> {
  const { test, splits, seed } = contract;
  const chosen = affordable(splits.validation, pairing.trials, budget.left(markup));
  const units = await weighAll(lab, pairing, chosen);
  const worst = units.map((unit) => worstCase(unit).x);
  const isFew = worst.length < UNITS_TO_BOOTSTRAP || worst.filter(isNonZero).length < UNITS_TO_BOOTSTRAP / 3;
  const p = isFew ? signFlip(worst) : bootstrap(worst, Math.ceil(200 / test.alpha), new Draws(seed, "bootstrap"));
  const isProven = p <= test.alpha;
  // A normal interval is too narrow on few tasks. The betting bounds hold on any number, and the test decides about zero.
  const [lower, upper] = anytimeInterval(units, test);
  return {
    units,
    isProven,
    stopped: chosen.length < splits.validation.length ? "budget" : "out-of-tasks",
    unitsNeeded: isProven ? null : finiteOrNull(new Wealth(0, test, units.map(worstCase)).tasksToReject(test.alpha)),
    interval: [agreeing(lower, isProven, 0), upper],
  };
}

/** A unit's saving as a share of the dearer side's cost. Costs vary far less than verdicts do, so it takes the boldest bet. */
function saving(unit: Weighed) {
  const ratio = missingIn(unit) === unit.pairs.length ? Infinity : costRatio(unit.cost.b, unit.cost.a);
  return { x: ratio <= 1 ? 1 - ratio : 1 / ratio - 1, pairs: Infinity };
}
