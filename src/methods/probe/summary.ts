import { join } from "node:path";
import { CELLS_FOLDER } from "../../record/contract.js";
import { resultsOf } from "../../record/method-steps.js";
import { rounded } from "../../record/pair-statistics.js";
import type { RecordOf } from "../../record/record.js";
import { rateInterval } from "../../stats/paired.js";
import { childTotals } from "../shared/children.js";
import { ArmEnded, type ProbeContract } from "./contract.js";
import type { Measured, Prediction } from "./predictions.js";

/**
 * A probe's result. A failed control voids every other prediction, as it shows that the set-up did not work as assumed.
 */
export function probeSummary({ events, dir, contract }: RecordOf<ProbeContract>) {
  const { question, channels, arms, predictions } = contract;
  const ended = new Map(resultsOf(events, ArmEnded).map((arm) => [arm.name, arm]));
  const marked = predictions.map((prediction) => {
    const { measure, arm, minus } = prediction;
    const of = (name: string) => ended.get(name)?.measures.find((each) => each.measure === measure && each.units > 0);
    const own = of(arm);
    const other = minus === undefined ? null : of(minus);
    const planned = arms.find(({ name }) => name === arm);
    const role = minus === undefined ? planned?.role : undefined;
    // A control that lost most of its runs to faults has checked nothing. The threshold is half, as up to half of a
    // cohort's planned runs are contrasts.
    const isThin = role === "control" && 2 * (ended.get(arm)?.measures[0]?.total ?? 0) < (planned?.runs ?? 0);
    const estimate = own && other !== undefined && !isThin ? estimateOf(own, other) : null;
    return {
      ...prediction,
      isControl: role === "control",
      estimate,
      mark: markOf(prediction, estimate, role === "control"),
    };
  });
  const isVoid = marked.some(({ isControl, mark, arm }) => isControl && mark !== "held" && ended.has(arm));
  return {
    question,
    channels,
    ...childTotals(events, [...ended.values()]),
    void: isVoid,
    arms: arms.map(({ name, role, model }) => ({
      name,
      role,
      model,
      dir: join(dir, CELLS_FOLDER, name),
      measures: ended.get(name)?.measures ?? null,
    })),
    predictions: marked.map((each) => ({ ...each, mark: isVoid && !each.isControl ? ("void" as const) : each.mark })),
  };
}

type Rate = Pick<Measured, "rate" | "units">;

/** Wilson's 95% interval for one rate, and Newcombe's for a difference, which takes the two arms to be independent. */
export function estimateOf(own: Rate, other: Rate | null): { value: number; interval: [number, number] } {
  const reach = ({ rate, units }: Rate) => rateInterval([rate], 0.025, units).map((end) => Math.abs(end - rate));
  const [down = 0, up = 0] = reach(own);
  const [otherDown = 0, otherUp = 0] = other ? reach(other) : [];
  const value = own.rate - (other?.rate ?? 0);
  return {
    value: rounded(value),
    interval: [rounded(value - Math.hypot(down, otherUp)), rounded(value + Math.hypot(up, otherDown))],
  };
}

/** A control checks the runs that were made, so it goes by its value. Any other prediction goes by the whole interval. */
export function markOf(
  { atLeast = -1, atMost = 1 }: Pick<Prediction, "atLeast" | "atMost">,
  estimate: ReturnType<typeof estimateOf> | null,
  isControl: boolean,
): "held" | "wrong" | "undecided" {
  if (!estimate) return "undecided";
  const [lower, upper] = isControl ? [estimate.value, estimate.value] : estimate.interval;
  if (lower >= atLeast && upper <= atMost) return "held";
  return upper < atLeast || lower > atMost ? "wrong" : "undecided";
}

/** Whether any result at all, on so many units of the arm and of its `minus`, would mark a prediction as held. */
export function couldHold(prediction: Prediction, units: number, otherUnits: number | undefined): boolean {
  const results = (own: number) => Array.from({ length: 101 }, (_, percent) => ({ rate: percent / 100, units: own }));
  const others = otherUnits === undefined ? [null] : results(otherUnits);
  return results(units).some((own) =>
    others.some((other) => markOf(prediction, estimateOf(own, other), false) === "held"),
  );
}

export type ProbeResult = ReturnType<typeof probeSummary>;
