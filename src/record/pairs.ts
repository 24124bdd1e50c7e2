import { total } from "../stats/sums.js";
import { PairedUnit } from "./decisions.js";
import { dataOf, type Event } from "./events.js";
import { decisionsOf } from "./method-steps.js";
import { rounded } from "./pair-statistics.js";

export const unitsAt = (events: readonly Event[], stage: PairedUnit["stage"]): PairedUnit[] =>
  decisionsOf(events, PairedUnit).filter((unit) => unit.stage === stage);

/** The seconds that the agent worked on each side of a stage's pairs. */
export function secondsAt(events: readonly Event[], stage: PairedUnit["stage"]): { a: number; b: number } {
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

interface PairedRun {
  readonly stage: PairedUnit["stage"];
  readonly task: string;
  readonly trial: number;
  readonly side: "a" | "b";
}

export const pairedPlace = ({ stage, task, trial, side }: PairedRun): string => `${stage}/${task}/${trial}/${side}`;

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
