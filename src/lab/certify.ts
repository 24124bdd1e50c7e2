import { type Harness, loadHarness, storeHarness } from "../harness/harness.js";
import { isCheckMetric } from "../record/checks.js";
import type { Contract } from "../record/contract.js";
import type { Certification, Obstacle, PairedUnit } from "../record/decisions.js";
import { gateOf, type Holdout, hasTooManyMissing, idsOf, type Unit } from "../record/design.js";
import {
  alignBoundWithTest,
  anytimeInterval,
  gateInterval,
  type Interval,
  measure,
  missingIn,
  worstCase,
} from "../record/pair-statistics.js";
import { costRatio, type Spend, sum } from "../record/spend.js";
import { compareCosts, perGreen, timesAsMany } from "../record/usage.js";
import { Wealth } from "../stats/betting.js";
import { Draws } from "../stats/draws.js";
import { finiteOrNull } from "../stats/finite.js";
import { bootstrap, isNonZero, signFlip } from "../stats/paired.js";
import { total } from "../stats/sums.js";
import type { Task } from "../tasks/task.js";
import type { Certified, Lab } from "./lab.js";
import { type Pairing, runAllPairs, runPairs, runWholeStage, sideOf, type UnitWithUsage } from "./pairs.js";
import { SequentialTest } from "./sequential-test.js";

/** The terms on which a champion is promoted. */
export interface GateTerms {
  readonly goal: "better" | "cheaper" | "no-worse";
  readonly gate: "exact" | "betting" | "bootstrap";
  readonly validation: readonly Unit[];
  readonly maxCostRatio: number;
  /** What `maxCostRatio` limits. By default it is the cost of a run. */
  readonly costPer?: "run" | "green" | undefined;
  readonly maxTimeRatio: number | null;
  /** For the goal "cheaper": the least saving worth having, as a fraction. */
  readonly leastSaving: number;
}

/** How many more runs a gate may make. */
interface GateBudget {
  /** Called before each wave, so that a raised limit counts. */
  read(): Promise<unknown>;
  left(): number;
  count(runs: number, spend: Spend): void;
}

interface Gate {
  readonly terms: GateTerms;
  readonly pairing: Pairing;
  readonly budget: GateBudget;
}

interface GateResult extends Pick<Certification, "stopped" | "unitsNeeded"> {
  readonly units: readonly UnitWithUsage[];
  readonly isProven: boolean;
  readonly interval: Interval;
}

/**
 * Tests the champion against the starting harness on the validation split. It uses fresh runs, visits each unit once,
 * and may be done only once.
 */
export async function certify(lab: Lab, gate: Gate): Promise<Certification> {
  const { goal, maxCostRatio, costPer, maxTimeRatio, leastSaving } = gate.terms;
  const { test } = gate.pairing;
  const { units, isProven, ...found } = await (gate.terms.gate === "bootstrap" ? byFixedSize : bySequentialTest)(
    lab,
    gate,
  );
  const { cost, missing, pairs } = measure(units);
  const usage = units.flatMap((unit) => unit.usage);
  const seconds = (side: "a" | "b") => total(usage.map((pair) => pair[side].seconds));
  const isShownCheaper = () =>
    test.early
      ? compareCosts(usage, test.alpha).decision === "cheaper"
      : new Wealth(0, test, units.map(saving)).rejects(test.alpha);
  const all = units.flatMap((unit) => unit.pairs);
  const greens = (side: "a" | "b") => all.filter((pair) => pair[side] === "green").length;
  const applies: Record<Obstacle, boolean> = {
    unproven: !isProven,
    "no-evidence": hasTooManyMissing({ missing, pairs }, test),
    "too-costly":
      (costPer === "green" ? perGreen(cost.ratio, timesAsMany(greens("b"), greens("a"))) : cost.ratio) > maxCostRatio,
    "too-slow": maxTimeRatio !== null && seconds("b") > maxTimeRatio * seconds("a"),
    "not-cheaper": goal === "cheaper" && !(cost.ratio <= 1 - leastSaving && isShownCheaper()),
    // A champion could gain on a check while it solves fewer tasks.
    "fewer-greens": isCheckMetric(test.metric) && greens("a") - greens("b") > test.margin * pairs,
  };
  const obstacles = (Object.keys(applies) as Obstacle[]).filter((obstacle) => applies[obstacle]);
  return { kind: "certification", promoted: obstacles.length === 0, obstacles, ...found, spend: lab.spent() };
}

/**
 * The sequential test. It continues to the last unit even after the gain is proven, as stopping at that moment would
 * overstate the gain.
 */
async function bySequentialTest(lab: Lab, { terms, pairing, budget }: Gate): Promise<GateResult> {
  const { goal, validation } = terms;
  const { test } = pairing;
  const evidence = new SequentialTest(test);
  const wanted = goal === "better" ? evidence.above.zero : evidence.above.minusMargin;
  const planned = validation.map(() => ({ pairs: pairing.trials }));
  const units: UnitWithUsage[] = [];
  let stopped: GateResult["stopped"] | undefined;
  while (!stopped) {
    await budget.read();
    const wave = affordable(validation.slice(units.length, units.length + test.wave), pairing.trials, budget.left());
    for (const unit of await runPairs(lab, pairing, wave)) {
      units.push(unit);
      evidence.add(unit);
      budget.count(2 * unit.pairs.length, sum([unit.cost.a, unit.cost.b]));
    }
    const isRefuted = (goal === "better" ? evidence.below.gain : evidence.below.zero).wealth.rejects(test.alpha);
    const isHopeless =
      evidence.hasTooManyMissing(idsOf(validation).length * pairing.trials) ||
      (!wanted.rejects && (isRefuted || !wanted.couldReject(planned.slice(units.length))));
    if (units.length === planned.length) stopped = "out-of-tasks";
    else if (wave.length === 0) stopped = "budget";
    else if (isHopeless) stopped = "hopeless";
  }
  const isComplete = stopped !== "hopeless";
  if (isComplete) evidence.finish();
  const isProven = wanted.rejects;
  const unitsNeeded = isProven ? null : finiteOrNull(wanted.tasksToReject);
  return { units, isProven, stopped, unitsNeeded, interval: gateInterval(units, test, isComplete) };
}

/** The bootstrap promotes too often on fewer units than this, or where fewer than a third as many differ. */
const UNITS_TO_BOOTSTRAP = 30;

async function byFixedSize(lab: Lab, { terms: { validation }, pairing, budget }: Gate): Promise<GateResult> {
  const { test, seed } = pairing;
  const chosen = affordable(validation, pairing.trials, budget.left());
  const units = await runAllPairs(lab, pairing, chosen);
  const worst = units.map((unit) => worstCase(unit).x);
  const isFew = worst.length < UNITS_TO_BOOTSTRAP || worst.filter(isNonZero).length < UNITS_TO_BOOTSTRAP / 3;
  const p = isFew ? signFlip(worst) : bootstrap(worst, Math.ceil(200 / test.alpha), new Draws(seed, "bootstrap"));
  const isProven = p <= test.alpha;
  // A normal interval is too narrow on few tasks. The betting bounds hold on any number, and the test decides about zero.
  const [lower, upper] = anytimeInterval(units, test);
  return {
    units,
    isProven,
    stopped: chosen.length < validation.length ? "budget" : "out-of-tasks",
    unitsNeeded: isProven ? null : finiteOrNull(new Wealth(0, test, units.map(worstCase)).tasksToReject(test.alpha)),
    interval: [alignBoundWithTest(lower, isProven, 0), upper],
  };
}

/**
 * A unit's saving, as a share of the more expensive side's cost. Costs vary far less than verdicts do, so `pairs:
 * Infinity` asks for the largest bet.
 */
function saving(unit: PairedUnit) {
  const ratio = missingIn(unit) === unit.pairs.length ? Infinity : costRatio(unit.cost.b, unit.cost.a);
  return { x: ratio <= 1 ? 1 - ratio : 1 / ratio - 1, pairs: Infinity };
}

/** No limit on runs. The experiment's own cap still applies, and stops the experiment until it is raised. */
const UNLIMITED: GateBudget = { read: async () => {}, left: () => Infinity, count() {} };

export const holdoutTerms = ({ splits, maxCostRatio, test, goal }: Holdout): GateTerms => ({
  goal: goal ?? "better",
  gate: gateOf(test),
  validation: splits.validation,
  maxCostRatio,
  maxTimeRatio: null,
  leastSaving: 0,
});

/** `lab.certify`. The starting harness as its own champion is not promoted, and leaves the validation tasks unused. */
export async function certifyOnHoldout(
  { lab, scorecardLab }: { lab: Lab; scorecardLab: Lab },
  { holdout, harness, seed, opened = [] }: Contract,
  taskNamed: (id: string) => Task,
  champion: Harness,
): Promise<Certified> {
  if (!holdout) throw new Error('it calls lab.certify, and so must say "certifies: true"');
  const ref = storeHarness(champion, lab.blobs);
  if (ref.doc === harness.doc) return { promoted: false, obstacles: ["unproven"], interval: [0, 0] };
  const { test, trials } = holdout;
  await lab.at("search").record({ kind: "frozen", champion: ref, reason: "chosen", pairs: trials });
  const sides = { a: sideOf(loadHarness(harness, lab.blobs)), b: sideOf(champion) };
  const pairing: Pairing = { stage: "validation", ...sides, trials, seed, test, taskNamed };
  const certification = await certify(lab, { terms: holdoutTerms(holdout), pairing, budget: UNLIMITED });
  await lab.at("validation").record(certification);
  // If the user has since opened the scorecard, run it now. It has a Lab of its own, so that the method sees neither its
  // results nor its cost, and goes on as it did before.
  for (const opening of opened)
    await runWholeStage(
      scorecardLab,
      { ...pairing, stage: "scorecard", trials: opening.trials },
      holdout.splits.scorecard,
    );
  const { promoted, obstacles, interval } = certification;
  return { promoted, obstacles, interval };
}

/** The first units that `runs` runs can pay for, at `pairs` pairs on each task. */
export function affordable(units: readonly Unit[], pairs: number, runs: number): Unit[] {
  let left = runs;
  return units.filter(({ tasks }) => {
    left -= 2 * pairs * tasks.length;
    return left >= 0;
  });
}
