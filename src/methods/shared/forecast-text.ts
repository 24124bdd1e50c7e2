import { type Reuse, SPLITS, type Splits } from "../../record/design.js";
import { count, dollarsOrTokens, percent } from "../../report/text.js";
import { forecastOf, type Planned } from "./forecast.js";

/** A harness seldom gains more than this. */
const PLAUSIBLE_GAIN = 0.3;

/** What the budget buys, and what that can show. It is printed before anything is spent. */
export function describeForecast(planned: Planned): { json: object; rows: string[][]; warnings: string[] } {
  const json = forecastOf(planned);
  const { perRun, runs, search, units, pairs, canProve, detectableGain, unitsWanted } = json;
  const { test, reuse, isCheaper } = planned;
  const all = planned.units.length;
  const price = !planned.model
    ? "the agent's calls are not metered"
    : `${dollarsOrTokens(perRun.usd, perRun.tokens)} a run, ${perRun.measured ? "as measured earlier" : "a guess that the rest of this plan rests on"}`;
  const noun = search === null ? "task" : "validation task";
  const visits = `${count(pairs, "pair")} on ${units < all ? `${units} of ` : ""}${count(all, noun)}`;
  const split = search === null ? visits : `${search > 0 ? `${search} to search` : "one rewrite"}, then ${visits}`;
  const [worth, margin] = [test.gain, test.margin].map((fraction) => `${Number((100 * fraction).toFixed(1))} points`);
  const wanted = Number.isFinite(unitsWanted) ? `about ${count(unitsWanted, noun)}` : "more tasks than any suite has";
  const detects = isCheaper
    ? `showing that an equal harness loses less than ${margin} takes ${wanted}, four times in five`
    : `${detectableGain ? `the smallest gain that it finds four times in five is ${Math.round(100 * detectableGain)} points` : "even the largest gain may be missed"}; ${worth} would take ${wanted}`;
  const remedy =
    units < all
      ? "Raise the budget."
      : pairs > 1
        ? "Add tasks."
        : `Add tasks, or raise ${search === null ? "--trials" : "the budget"}.`;
  const isTooWeak = isCheaper ? unitsWanted > 2 * units : (detectableGain ?? 1) > PLAUSIBLE_GAIN;
  const warnings = [
    !canProve &&
      `nothing can be proven on ${count(units, noun)}, even if every one is won at ${count(pairs, "pair")} each. ${remedy}`,
    canProve &&
      isTooWeak &&
      (isCheaper
        ? `so few ${noun}s will hardly show that a harness is no worse. ${remedy} Or raise --margin.`
        : `only a very large gain can be detected. ${remedy}`),
    search === null &&
      test.early &&
      units < all &&
      `the test has nearly all its power after the last task, which the budget may not reach. Raise it, ${units > 0 ? `pass --max-tasks ${units} to end the test where the budget does, ` : ""}or pass --gate betting.`,
    search === 0 &&
      "the budget buys no search: there will be one proposal, a rewrite, and the rest goes on comparing it.",
    describeReuse(reuse),
  ];
  return {
    json,
    rows: [
      ["buys", `about ${count(runs, "run")} (${price}): ${split}`],
      ["detects", `${detects}; the error rate is ${percent(test.alpha)}`],
      [
        "assumes",
        `that two runs of a task differ ${percent(json.disagreement)} of the time, ${planned.estimate.disagreement === undefined ? "as real systems do on SWE-bench Verified" : "as measured earlier"}`,
      ],
    ],
    warnings: warnings.filter((warning) => typeof warning === "string"),
  };
}

export const describeSplits = (splits: Splits): string =>
  SPLITS.map((split) => `${splits[split].length} ${split}`).join(", ");

export function describeReuse(reuse: Reuse): string | undefined {
  const uses = { train: "searched on", validation: "tested on", scorecard: "scored" };
  const earlier = SPLITS.filter((split) => reuse[split] > 0).map(
    (split) => `${count(reuse[split], "earlier experiment")} ${uses[split]} some of them`,
  );
  if (earlier.length === 0) return undefined;
  return `these held-out tasks are reused: ${earlier.join(", and ")}. If those results guided you, a false gain is likelier than the error rate says. Fresh tasks mend that.`;
}
