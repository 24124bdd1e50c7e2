import { claimOf } from "../../record/claims.js";
import { type ContractOf, isSimulated, modelLabel } from "../../record/contract.js";
import type { Weighed } from "../../record/decisions.js";
import type { Test } from "../../record/design.js";
import { dataOf, decisionsOf, type Event } from "../../record/events.js";
import {
  anytimeInterval,
  contrast,
  fixedTest,
  measure,
  rounded,
  type UnitRates,
} from "../../record/pair-statistics.js";
import { pairedPlace, pairedRunAt } from "../../record/places.js";
import { total } from "../../stats/sums.js";

export const unitsAt = (events: readonly Event[], stage: Weighed["stage"]): Weighed[] =>
  decisionsOf(events, "unit").filter((unit) => unit.stage === stage);

/** The seconds that the agent worked on each side of a stage's pairs. */
export function secondsAt(events: readonly Event[], stage: Weighed["stage"]): { a: number; b: number } {
  const pairs = unitsAt(events, stage).flatMap((unit) => unit.pairs);
  const runs = dataOf(events, "run.ended").flatMap(({ place, seconds = 0 }) => {
    const paired = pairedRunAt(place);
    return paired ? { place: pairedPlace(paired), seconds } : [];
  });
  const of = (side: "a" | "b") => {
    const places = new Set(pairs.map(({ task, trial }) => pairedPlace({ stage, task, trial, side })));
    return rounded(total(runs.filter(({ place }) => places.has(place)).map(({ seconds }) => seconds)));
  };
  return { a: of("a"), b: of("b") };
}

/** A comparison's result. One that was cut short is inconclusive, and its interval holds all the same. */
export function comparisonSummary(events: readonly Event[], contract: ContractOf<"compare">) {
  const { test, origins, harness, challenger, reuse } = contract;
  const units = unitsAt(events, "compare");
  const [ended] = decisionsOf(events, "comparison");
  const decision = ended?.decision ?? "inconclusive";
  const { ancestor } = origins.b;
  const isHumans = !ancestor && !origins.a.ancestor;
  const inherited = ancestor?.seed === harness.doc ? ancestor.shown : [];
  const transfers = decision === "better" && ancestor?.model !== modelLabel(contract.model);
  const met = {
    1: ended !== undefined && units.some(({ pairs }) => pairs.length > 0) && ended.stopped !== "no-evidence",
    2: decision === "better" && isHumans,
    3: inherited.includes(3) && decision === "better",
    4: inherited.includes(4),
    5: inherited.includes(5) || transfers,
  };
  return {
    decision,
    ...measure(units),
    interval: anytimeInterval(units, test),
    alpha: test.alpha,
    margin: test.margin,
    stopped: ended?.stopped ?? null,
    unitsNeeded: ended?.unitsNeeded ?? null,
    runsUsed: dataOf(events, "run.ended").length,
    seconds: secondsAt(events, "compare"),
    a: { label: origins.a.label, harness: harness.doc },
    b: { label: origins.b.label, harness: challenger.doc },
    reuse,
    claim: claimOf(met, isSimulated(contract)),
  };
}

/** The result of comparing results that were recorded elsewhere, whose number no one chose by looking at them. */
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
