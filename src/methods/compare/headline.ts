import { oneLine, percent, points } from "../../report/text.js";
import { span } from "../shared/pair-rows.js";
import type { CompareResult } from "./summary.js";

type Decided = Pick<CompareResult, "decision" | "margin"> &
  Record<"a" | "b", { label: string }> &
  Partial<Pick<CompareResult, "lean">>;

/** The answer about greens, in a sentence. */
export function headline({ decision, lean, a, b, margin }: Decided): string {
  const A = `A (${a.label})`;
  const B = `B (${b.label})`;
  const undecided = {
    better: `Inconclusive, leaning better: ${B} did better than ${A}, but by no more than luck could explain.`,
    worse: `Inconclusive, leaning worse: ${B} did worse than ${A}. The loss is not proven, but nothing speaks for B.`,
    none: `Inconclusive: nothing shows that ${B} is better than ${A}, or worse.`,
  };
  return oneLine(
    {
      better: `Better: ${B} beats ${A}.`,
      worse: `Worse: ${B} loses to ${A}.`,
      equivalent: `Equivalent: ${B} is within ${points(margin).slice(1)} points of ${A}.`,
      inconclusive: undecided[lean ?? "none"],
    }[decision],
  );
}

export const describeGain = ({ gain, interval, alpha }: Pick<CompareResult, "gain" | "interval" | "alpha">): string =>
  `${points(gain)} points, within ${span(interval)}; each end holds with ${percent(1 - alpha)} confidence`;

type Costed = Pick<CompareResult, "cost" | "interval" | "margin" | "metric" | "lacksEvidence">;

/** Where the question was not about cost, it is answered only if something was found. */
export const costFindings = (summary: Costed): string[] =>
  summary.cost.decision !== "inconclusive" || summary.cost.savesByFailing ? [costSentence(summary)] : [];

/** The answer about cost, always with the one about greens: a saving means little without it. */
export function costSentence({ cost, interval, margin, metric, lacksEvidence }: Costed): string {
  if (lacksEvidence) return "B is not shown to be cheaper or dearer, as too many pairs are missing.";
  const [lower, upper] = interval;
  const whole = (fraction: number) => `${fraction < 0 ? "-" : "+"}${Math.abs(Math.round(100 * fraction))}`;
  const loss =
    upper < 0
      ? "so it is worse"
      : lower > 0
        ? "so it is better"
        : lower >= -margin
          ? `so a loss of more than ${points(margin).slice(1)} points is ruled out`
          : "so a loss is not ruled out";
  const measure = metric === "green" ? "green rate" : metric === "score" ? "score" : `rate on ${metric}`;
  return `${savingOf(cost)}; its gain in ${measure} is within ${whole(lower)} to ${whole(upper)} points, ${loss}.`;
}

/** Tokens stand in for dollars only while both sides have the same model. */
export const tokenWarnings = ({
  cost,
  a,
  b,
}: Pick<CompareResult, "cost"> & Record<"a" | "b", { model: string | null }>): string[] =>
  cost.unit === "tokens" && cost.typical !== null && a.model !== b.model
    ? [
        "costs are compared in tokens, as a side is free or has no price. Two models' tokens may differ in size and in price.",
      ]
    : [];

function savingOf({ decision, typical, interval, savesByFailing, unit, a, b }: CompareResult["cost"]): string {
  if (a.calls === 0 || b.calls === 0)
    return `Costs are not compared, as ${a.calls === 0 ? "A" : "B"} made no metered model call`;
  if (typical === null || !interval) return "Too few tasks show what B costs";
  const [low, high] = interval;
  const size = (ratio: number) => Math.abs(Math.round(100 * (ratio - 1)));
  // A free model is compared in tokens with one that has a price, and must not be called dearer without saying so.
  const inUnit = unit === "tokens" && (a.usd || b.usd) ? " in tokens" : "";
  if (decision === "cheaper") return `B is ${size(typical)}% cheaper${inUnit} (${size(high)} to ${size(low)}%)`;
  if (decision === "dearer") return `B is ${size(typical)}% dearer${inUnit} (${size(low)} to ${size(high)}%)`;
  return savesByFailing
    ? `B spent ${size(typical)}% less, but that is not shown to be a saving, as too much of it came from runs that failed`
    : `B is not shown to be cheaper or dearer${inUnit} (from ${size(low)}% less to ${size(high)}% more)`;
}
