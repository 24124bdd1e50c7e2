import type { Scores } from "../../experiment/method.js";
import type { GateTerms } from "../../lab/certify.js";
import { CLAIMS, type Claim, type Level } from "../../record/claims.js";
import type { PairedUnit } from "../../record/decisions.js";
import type { Test } from "../../record/design.js";
import type { Event } from "../../record/events.js";
import { anytimeInterval, type contrast, type Interval, measure } from "../../record/pair-statistics.js";
import { type StageFigures, unitsAt } from "../../record/pairs.js";
import { sum, tokensOf } from "../../record/spend.js";
import type { PairedRatio } from "../../record/usage.js";
import { listed } from "../../record/words.js";
import { charted, type Section } from "../../report/document.js";
import { thinned } from "../../report/render-text.js";
import { count, dollars, percent, points } from "../../report/text.js";

export const span = ([lower, upper]: Interval): string => `${points(lower)} to ${points(upper)}`;

export const describeRatio = (ratio: number, [lower, upper]: Interval): string =>
  `${ratio.toFixed(2)} times (${lower.toFixed(2)} to ${upper.toFixed(2)})`;

export const describeP = (p: number): string => (p < 0.001 ? p.toExponential(2) : p.toPrecision(3));

export const claimRow = ({ level, text }: Claim): string[] => [
  "claim",
  level > 0 ? `level ${level} of 6: ${text}` : text,
];

export function contrastRows(
  {
    rates,
    flipped,
    metric = "green",
    isModelMarked,
  }: ReturnType<typeof contrast> & { metric?: string; isModelMarked?: boolean },
  [a, b]: readonly [string, string],
): string[][] {
  const moved = (["gained", "lost"] as const).map((way) => [
    way,
    flipped[way].length > 0 ? `${flipped[way].length}: ${listed(flipped[way])}` : "none",
  ]);
  return rates.a === null || rates.b === null
    ? []
    : [
        [isModelMarked ? `${metric} (model-marked)` : metric, `${a} ${percent(rates.a)}, ${b} ${percent(rates.b)}`],
        ...moved,
      ];
}

export function costRows(
  { cost, seconds, turns, missing, pairs }: Pick<StageFigures, "cost" | "seconds" | "turns" | "missing" | "pairs">,
  [a, b]: readonly [string, string],
): string[][] {
  const each = (total: number) => (total / Math.max(1, pairs)).toFixed(1);
  const amount = (value: number | null) =>
    value === null ? "no green" : cost.unit === "usd" ? dollars(value) : count(Math.round(value), "token");
  const spent = (side: "a" | "b") => amount(cost.unit === "usd" ? (cost[side].usd ?? 0) : tokensOf(cost[side]));
  const hasGreens = cost.perGreen.a !== null || cost.perGreen.b !== null;
  const metered = [
    ["cost", `${a} ${spent("a")}, ${b} ${spent("b")}: ${cost.ratio.toFixed(2)} times${typically(cost)}`],
    ...(hasGreens ? [["a green costs", `${a} ${amount(cost.perGreen.a)}, ${b} ${amount(cost.perGreen.b)}`]] : []),
    ["turns", `${a} ${each(turns.a)}, ${b} ${each(turns.b)} a run${typically(turns)}`],
  ];
  return [
    ...(cost.a.calls + cost.b.calls === 0
      ? [["cost", "no model calls"]]
      : cost.a.calls === 0 || cost.b.calls === 0
        ? [["cost", `not compared, as ${cost.a.calls === 0 ? a : b} made no metered model call`]]
        : metered),
    ["time", `${a} ${each(seconds.a)} s, ${b} ${each(seconds.b)} s of the agent's work a run${typically(seconds)}`],
    ...(missing > 0
      ? [["missing", `${missing} of ${count(pairs, "pair")} gave no evidence, and count against any finding`]]
      : []),
  ];
}

const typically = ({ typical, interval }: Pick<PairedRatio, "typical" | "interval">): string =>
  typical !== null && interval ? `; on a typical task ${describeRatio(typical, interval)}` : "";

const LOOKS = 30;

/** The bounds after each of the first n units. They hold at every n at once, so the curve may be read anywhere. */
export function gateSections(
  events: readonly Event[],
  stage: PairedUnit["stage"],
  test: Test,
  gate: GateTerms["gate"],
): Section[] {
  const units = unitsAt(events, stage);
  const points = thinned([...units.keys()], LOOKS).map((last) => {
    const seen = units.slice(0, last + 1);
    return { x: seen.length, y: measure(seen).gain, interval: anytimeInterval(seen, test) };
  });

  return charted(
    "The gate's evidence",
    [{ title: "gain", x: "tasks", y: "gain", isCurve: true, points }],
    `The gain in points as tasks came in, within bounds that hold wherever one stops. ${gate === "betting" ? "A gain is shown once the lower one is above zero." : `The ${gate} gate decided by its own test.`}`,
  );
}

/** The claims of these levels that it has not met. */
export function unshownBy(
  { claim: { shown }, simulated }: { claim: Claim; simulated: boolean },
  levels: readonly Level[],
): string {
  const open = (simulated ? [] : levels)
    .filter((level) => !shown.includes(level))
    .map((level) => `That ${CLAIMS[level]}.`);
  return [...open, "How it does on work unlike these tasks."].join(" ");
}

const CEILING = 0.9;

export const ceilingWarnings = (control: string, rate: number | null): string[] =>
  rate !== null && rate >= CEILING
    ? [
        `${control} is a control at its ceiling, ${percent(rate)}, so nothing can be seen to beat it. Harder tasks would leave room.`,
      ]
    : [];

/** How each side of a stage's pairs did, for the leaderboard. */
export const pairedScores = (
  pairedUnits: readonly PairedUnit[],
  ...sides: (Omit<Scores["sides"][number], "outcomes" | "spend"> & { of: "a" | "b" })[]
): Scores => ({
  tasks: pairedUnits.flatMap(({ pairs }) => pairs.map(({ task }) => task)),
  sides: sides.map(({ of, ...named }) => ({
    ...named,
    outcomes: pairedUnits.map(({ pairs }) => pairs.map((pair) => pair[of])),
    spend: sum(pairedUnits.map(({ cost }) => cost[of])),
  })),
});
