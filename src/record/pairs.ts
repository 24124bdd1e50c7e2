import { grouped } from "../stats/grouped.js";
import { total } from "../stats/sums.js";
import type { Contract } from "./contract.js";
import { PairedUnit } from "./decisions.js";
import { hasTooManyMissing, type Test } from "./design.js";
import { dataOf, type Event, type Events } from "./events.js";
import { decisionsOf } from "./method-steps.js";
import { isEvidence } from "./outcome.js";
import { measure, rounded } from "./pair-statistics.js";
import { sum } from "./spend.js";
import { compareCosts, compareTimes, compareTurns } from "./usage.js";

export const unitsAt = (events: readonly Event[], stage: PairedUnit["stage"]): PairedUnit[] =>
  decisionsOf(events, PairedUnit).filter((unit) => unit.stage === stage);

/** What a stage's pairs measured: rates, and cost, time and turns. `reused` are runs that another experiment made. */
export const measureStage = (
  events: readonly Event[],
  stage: PairedUnit["stage"],
  test: Test,
  reused: readonly PlacedRun[] = [],
) => measurePairs(unitsAt(events, stage), [...dataOf(events, "run.ended"), ...reused], test);

type PlacedRun = Pick<Events["run.ended"], "place" | "spend" | "seconds">;

/** The same for any units, given the runs at their pairs' places. */
export function measurePairs(units: readonly PairedUnit[], placed: readonly PlacedRun[], test: Test) {
  const { alpha } = test;
  const runs = grouped(placed, ({ place }) => {
    const paired = pairedRunAt(place);
    return paired && pairedPlace(paired);
  });
  const all = units.flatMap(({ stage, unit, pairs }) =>
    pairs.map(({ task, trial, scores, ...outcomes }) => {
      const usageOf = (side: "a" | "b") => {
        const own = runs.get(pairedPlace({ stage, task, trial, side })) ?? [];
        return {
          isGreen: outcomes[side] === "green",
          ...(outcomes[side] === "unjudged" && { checkShare: scores?.[side] ?? 0 }),
          spend: sum(own.map(({ spend }) => spend)),
          seconds: total(own.map(({ seconds = 0 }) => seconds)),
        };
      };
      return { unit, a: usageOf("a"), b: usageOf("b"), isWhole: isEvidence(outcomes.a) && isEvidence(outcomes.b) };
    }),
  );
  const whole = all.filter(({ isWhole }) => isWhole);
  const secondsOf = (side: "a" | "b") => rounded(total(all.map((pair) => pair[side].seconds)));
  const measured = measure(units);
  const costs = compareCosts(whole, alpha);
  // The pairs without evidence may be those in which one side was dear.
  const lacksEvidence = hasTooManyMissing(measured, test);
  return {
    ...measured,
    cost: {
      ...measured.cost,
      ...costs,
      decision: lacksEvidence ? ("inconclusive" as const) : costs.decision,
      savesByFailing: !lacksEvidence && costs.savesByFailing,
    },
    seconds: { a: secondsOf("a"), b: secondsOf("b"), ...compareTimes(whole, alpha) },
    turns: compareTurns(whole, alpha),
  };
}
export type StageFigures = ReturnType<typeof measureStage>;

interface PairedRun {
  readonly stage: PairedUnit["stage"];
  readonly task: string;
  readonly trial: number;
  readonly side: "a" | "b";
}

export const pairedPlace = ({ stage, task, trial, side }: PairedRun): string => `${stage}/${task}/${trial}/${side}`;

/** The runs that were taken from an earlier experiment, at the places that they fill. */
export const reusedRuns = ({ reused }: Pick<Contract, "reused">) =>
  (reused?.runs ?? []).map((run) => ({ ...run, place: pairedPlace({ ...run, stage: "compare", side: "a" }) }));

/** Parses a paired run's place. A best-of-N sample has a place below its side's, and is parsed as that side. */
export function pairedRunAt(place: string): PairedRun | undefined {
  const [first, task = "", trial, side] = place.split("/");
  const stage = PairedUnit.shape.stage.options.find((each) => each === first);
  return stage && (side === "a" || side === "b") ? { stage, task, trial: Number(trial), side } : undefined;
}

/** Whether a stage or a place belongs to the scorecard or to one of its ablations. */
export const isHeldOut = (name: string): boolean => /^(scorecard|without-)/.test(name);

/** The tasks on which pairs of runs were compared, by the split that they were held out in. */
export function tasksCompared(events: readonly Event[]): Record<"validation" | "scorecard", string[]> {
  const units = decisionsOf(events, PairedUnit);
  const tasksOf = (isScorecard: boolean) =>
    units.flatMap(({ stage, pairs }) => (isHeldOut(stage) === isScorecard ? pairs.map(({ task }) => task) : []));
  return { validation: tasksOf(false), scorecard: tasksOf(true) };
}
