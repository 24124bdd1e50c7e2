import type { Scores } from "../../experiment/method.js";
import { claimOf } from "../../record/claims.js";
import { isSimulated, modelLabel } from "../../record/contract.js";
import { gateOf, hasTooManyMissing, type Test } from "../../record/design.js";
import { dataOf } from "../../record/events.js";
import { decisionsOf } from "../../record/method-steps.js";
import { contrast, fixedTest, gateInterval, interimInterval, type UnitRates } from "../../record/pair-statistics.js";
import { measureStage, reusedRuns, unitsAt } from "../../record/pairs.js";
import type { RecordOf } from "../../record/record.js";
import { contractOfSide } from "../../record/sides.js";
import { pairedScores } from "../shared/pair-rows.js";
import { type CompareContract, Compared } from "./contract.js";
import { sideFacts, sideNames } from "./side-names.js";

/** A comparison's result. One that was cut short is inconclusive, and its interval holds all the same. */
export function comparisonSummary({ events, contract }: RecordOf<CompareContract>) {
  const { test, origins, harness, challenger, reuse, reused } = contract;
  const ofB = contractOfSide(contract, "b");
  const names = sideNames({ ...contract, harness: origins.a.label }, { ...ofB, harness: origins.b.label });
  const units = unitsAt(events, "compare");
  const [ended] = decisionsOf(events, Compared);
  const decision = ended?.decision ?? "inconclusive";
  const taken = reusedRuns(contract);
  const measured = measureStage(events, "compare", test, taken);
  const lacksEvidence = hasTooManyMissing(measured, test);
  const visited = new Set(units.flatMap(({ pairs }) => pairs.map(({ task }) => task)));
  const { ancestor } = origins.b;
  const hasNoChampion = !ancestor && !origins.a.ancestor;
  // With another agent or model, a gain is no evidence about a champion.
  const inherited = ancestor?.seed === harness.doc && !contract.sideB ? ancestor.shown : [];
  const transfers = decision === "better" && ancestor?.model !== modelLabel(contract.model);
  const met = {
    1: ended !== undefined && units.some(({ pairs }) => pairs.length > 0) && ended.stopped !== "no-evidence",
    2: decision === "better" && hasNoChampion,
    3: inherited.includes(3) && decision === "better",
    4: inherited.includes(4),
    5: inherited.includes(5) || transfers,
  };
  return {
    decision,
    goal: contract.goal ?? "better",
    gate: gateOf(test),
    ...measured,
    interval: ended ? gateInterval(units, test, units.length === contract.units.length) : interimInterval(units, test),
    lean: decision === "inconclusive" && !lacksEvidence ? leanOf(measured.gain, test.margin) : null,
    lacksEvidence,
    alpha: test.alpha,
    margin: test.margin,
    stopped: ended?.stopped ?? null,
    unitsNeeded: ended?.unitsNeeded ?? null,
    runsUsed: dataOf(events, "run.ended").length,
    a: { label: names?.a ?? origins.a.label, harness: harness.doc, ...sideFacts(contract) },
    b: { label: names?.b ?? origins.b.label, harness: challenger.doc, ...sideFacts(ofB) },
    reuse,
    /** `runs` counts those that were paired. They are in neither `runsUsed` nor `spend`. */
    reused: reused
      ? { dir: reused.label, head: reused.head, runs: taken.filter(({ task }) => visited.has(task)).length }
      : null,
    claim: claimOf(met, isSimulated(contract)),
  };
}

/** Which way an undecided result points. It says what was seen, and has no guarantee. */
export const leanOf = (gain: number, margin: number): "better" | "worse" | null =>
  gain >= margin ? "better" : gain <= -margin ? "worse" : null;

/**
 * Compares results that were recorded elsewhere. The test assumes that the number of tasks was fixed before anyone saw
 * the results.
 */
export function recordedSummary(rates: readonly UnitRates[], pairs: number, { alpha, margin }: Test) {
  const differences = rates.map(({ a, b }) => b - a);
  const { p, isBetter, isWorse, interval } = fixedTest(differences, differences, alpha / 2);
  const isWithin = interval.every((end) => Math.abs(end) < margin);
  const decision = isBetter ? "better" : isWorse ? "worse" : isWithin ? "equivalent" : "inconclusive";
  return {
    decision,
    ...contrast(rates),
    interval,
    p,
    alpha,
    margin,
    units: rates.length,
    pairs,
    runsUsed: 2 * pairs,
  } as const;
}

export type CompareResult = ReturnType<typeof comparisonSummary>;

export function comparisonScores({ events, contract }: RecordOf<CompareContract>): Scores | { reason: string } {
  const pairedUnits = unitsAt(events, "compare");
  if (pairedUnits.length < contract.units.length)
    return {
      reason: `it stopped after ${pairedUnits.length} of ${contract.units.length} tasks, at a moment that its results chose`,
    };
  return pairedScores(
    pairedUnits,
    // Reused runs are ranked in the experiment that made them, where they can be audited.
    ...(contract.reused ? [] : [{ side: "A", harness: contract.harness.doc, of: "a" } as const]),
    { side: "B", harness: contract.challenger.doc, of: "b", agentAndModel: contract.sideB },
  );
}
