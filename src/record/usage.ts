import { grouped } from "../stats/grouped.js";
import { type Amounts, ratioInterval, typicalRatio } from "../stats/ratios.js";
import { total } from "../stats/sums.js";
import { type Interval, rounded } from "./pair-statistics.js";
import { type Spend, sum, tokensOf } from "./spend.js";

/** From paired runs to how much more side b takes than side a: in cost, time and turns. */

interface RunUsage {
  readonly isGreen: boolean;
  /** For a task with no judge: the share of the metric's checks that the run passed. It stands in for a green. */
  readonly checkShare?: number;
  readonly spend: Spend;
  readonly seconds: number;
}

/** A pair in which both runs gave evidence. */
export interface PairUsage {
  readonly unit: string;
  readonly a: RunUsage;
  readonly b: RunUsage;
}

export interface PairedRatio {
  /** Of the totals. Null where side a took nothing. */
  readonly ratio: number | null;
  /** On a typical task. */
  readonly typical: number | null;
  /** For `typical`, and widened to hold `ratio`, so that a few very dear tasks cannot hide behind many cheap ones. */
  readonly interval: Interval | null;
}

type Amount = (run: RunUsage) => number;

const totalOf = (pairs: readonly PairUsage[], amount: Amount): Amounts => ({
  a: total(pairs.map(({ a }) => amount(a))),
  b: total(pairs.map(({ b }) => amount(b))),
});

const byUnit = (pairs: readonly PairUsage[], amount: Amount): Amounts[] =>
  [...grouped(pairs, ({ unit }) => unit).values()].map((own) => totalOf(own, amount));

function pairedRatio(pairs: readonly PairUsage[], amount: Amount, alpha: number): PairedRatio {
  const { a, b } = totalOf(pairs, amount);
  if (a === 0) return { ratio: null, typical: null, interval: null };
  // An agent whose calls are not metered must not pass for a free one.
  if (b === 0) return { ratio: 0, typical: null, interval: null };
  const units = byUnit(pairs, amount);
  const ends = ratioInterval(units, alpha);
  return {
    ratio: rounded(b / a),
    typical: rounded(typicalRatio(units)),
    interval: ends ? [rounded(Math.min(b / a, ends[0])), rounded(Math.max(b / a, ends[1]))] : null,
  };
}

/** Costs are compared in dollars where both sides cost some, and in tokens otherwise. */
export function compareCosts(pairs: readonly PairUsage[], alpha: number) {
  const isPriced = (["a", "b"] as const).every((side) => sum(pairs.map((pair) => pair[side].spend)).usd);
  const cost: Amount = ({ spend }) => (isPriced ? (spend.usd ?? 0) : tokensOf(spend));
  const { typical, interval } = pairedRatio(pairs, cost, alpha);
  const costs = totalOf(pairs, cost);
  const greens = totalOf(pairs, ({ isGreen }) => Number(isGreen));
  const perGreenOf = (side: "a" | "b") => (greens[side] > 0 ? rounded(costs[side] / greens[side]) : null);

  /**
   * A run that gives up is cheap. So side b's saving counts only if each of its greens costs less too, and at least half
   * of the saving is also there in the pairs that it passed.
   */
  const credit: Amount = ({ isGreen, checkShare }) => checkShare ?? Number(isGreen);
  const credits = totalOf(pairs, credit);
  const passed = pairs.filter(({ a, b }) => b.isGreen || (credit(b) > 0 && credit(b) >= credit(a)));
  const isEarned =
    costs.b * credits.a < costs.a * credits.b && typicalRatio(byUnit(passed, cost)) <= Math.sqrt(typical ?? 1);
  const isLower = interval !== null && interval[1] < 1;
  const isHigher = interval !== null && interval[0] > 1;
  return {
    unit: isPriced ? "usd" : "tokens",
    typical,
    interval,
    decision: isLower && isEarned ? "cheaper" : isHigher ? "dearer" : "inconclusive",
    /** Side b costs less, but only because of runs that failed. */
    savesByFailing: isLower && !isEarned,
    perGreen: { a: perGreenOf("a"), b: perGreenOf("b") },
  } as const;
}

/** Any number of greens is infinitely many times none. */
export const timesAsMany = (greens: number, base: number): number => (greens === base ? 1 : greens / base);

/** A ratio of costs, for each green. A side with fewer greens is held to the ratio for each run. */
export const perGreen = (costRatio: number, greensRatio: number): number => costRatio / Math.max(1, greensRatio);

export const compareTimes = (pairs: readonly PairUsage[], alpha: number): PairedRatio =>
  pairedRatio(pairs, ({ seconds }) => seconds, alpha);

/** A turn is one model call. */
export const compareTurns = (pairs: readonly PairUsage[], alpha: number) => ({
  ...totalOf(pairs, ({ spend }) => spend.calls),
  ...pairedRatio(pairs, ({ spend }) => spend.calls, alpha),
});
