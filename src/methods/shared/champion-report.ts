import type { GateTerms } from "../../lab/certify.js";
import { isCheckMetric } from "../../record/checks.js";
import type { Obstacle } from "../../record/decisions.js";
import type { Opening, Test } from "../../record/design.js";
import type { RecordOf } from "../../record/record.js";
import { asFindings, withCode, withFactRows } from "../../report/document.js";
import type { Finding, Summary } from "../../report/method.js";
import { harnessDiff } from "../../report/sections/lineage.js";
import { readOr } from "../../report/source.js";
import { count, describeCost, percent, points, typed } from "../../report/text.js";
import type { ChampionResult } from "./champion.js";
import { describeReuse } from "./forecast-text.js";
import {
  ceilingWarnings,
  claimRow,
  contrastRows,
  costRows,
  describeP,
  gateSections,
  span,
  unshownBy,
} from "./pair-rows.js";

/** The terms that a champion was held to. */
interface Terms extends GateTerms {
  readonly test: Test;
  readonly opened: readonly Opening[];
}

/** The report on a champion. Its first line has the confidence bound, as a promoted champion's estimate tends to be too high. */
export function championFinding(
  summary: Summary<ChampionResult>,
  { events, blobs }: RecordOf,
  terms: Terms,
  whyUnchanged: string,
) {
  const { certification, alpha, reuse, champion, seed } = summary;
  const [found = "", ...details] =
    champion === seed
      ? [`No change: ${whyUnchanged}, so the seed stays and the validation tasks are unused.`]
      : championLines(summary, terms);
  const diff = () =>
    readOr(
      () => harnessDiff({ doc: seed }, { doc: champion }, blobs),
      () => "",
    );
  const bounds = certification
    ? `On ${count(certification.units, "task")} that the search never saw, its gain is within ${span(certification.interval)} points; each end holds with ${percent(1 - alpha)} confidence.`
    : "No held-out task was run.";
  return {
    found,
    details,
    sure: [bounds, ...details].join(" "),
    unshown: unshownBy(summary, [3, 4, 5]),
    warnings: [
      describeReuse(reuse) ?? [],
      terms.goal === "better" ? ceilingWarnings("The seed", certification?.rates.a ?? null) : [],
    ].flat(),
    sections: asFindings(withFactRows("Evidence", championRows(summary, terms))),
    appendix: () => [...withCode("The change", diff()), ...gateSections(events, "validation", terms.test, terms.gate)],
  } satisfies Finding;
}

/** `needsNewFolder` is for a champion that cannot be written where its starting harness came from. */
export const applyCommand = (dir: string, needsNewFolder: boolean, flags = ""): string =>
  `ralph apply ${typed(dir)}${flags}${needsNewFolder ? " --to NEW-FOLDER" : ""}`;

export const WRITE_IT_BACK = "Write it back:";

/** What can be done with a champion that is not the starting harness. */
export function championNextSteps(
  { dir, promoted, scorecard, splits }: Summary<ChampionResult>,
  needsNewFolder: boolean,
  flags = "",
): string[] {
  const here = typed(dir);
  const apply = applyCommand(dir, needsNewFolder, flags);
  return [
    promoted ? `${WRITE_IT_BACK} ${apply}` : `See the change: ${apply} --dry-run`,
    ...(promoted ? [] : [`Try it on fresh tasks: ralph compare ${typed(`${dir}#seed`)} ${here} --tasks OTHER-SUITE`]),
    ...(!scorecard && splits.scorecard > 0 ? [`Get the unbiased figure, once: ralph scorecard ${here}${flags}`] : []),
  ];
}

function championRows(summary: ChampionResult, terms: Terms): string[][] {
  const { certification: found, scorecard, controls, alpha, claim } = summary;
  const sides = ["seed", "champion"] as const;
  const fixed = ({ gain, interval, p, units }: NonNullable<typeof scorecard>) =>
    `${points(gain)} points (about ${span(interval)}, p = ${describeP(p)}) on ${count(units, "task")}`;
  const control = (title: string, stage: NonNullable<typeof scorecard>) => [
    title,
    `${fixed(stage)} against the seed with ${stage.tries.toFixed(1)} tries; it cost ${describeCost(stage.cost.a)}, the champion ${describeCost(stage.cost.b)}`,
  ];
  return [
    ...(found
      ? [
          ["bounds", `${span(found.interval)} points; each end holds with ${percent(1 - alpha)} confidence`],
          [
            "estimate",
            `${points(found.gain)} points on ${count(found.units, "validation task")}, ${count(found.pairs, "pair")}; it is a selected figure, and tends to overstate a promotion`,
          ],
          ...contrastRows(found, sides),
          ...costRows(found, sides),
        ]
      : []),
    [
      "scorecard",
      scorecard
        ? `${fixed(scorecard)}; this is the unbiased figure`
        : summary.splits.scorecard === 0
          ? "none"
          : terms.opened.some(({ stage }) => stage === "scorecard")
            ? "opened, and not finished"
            : `${count(summary.splits.scorecard, "task")}, sealed`,
    ],
    ...(controls ? [control("retries", controls.retries), control("best-of-N", controls.bestOfN)] : []),
    claimRow(claim),
  ];
}

function championLines(
  { promoted, certification: found, alpha, status }: Summary<ChampionResult>,
  terms: Terms,
): string[] {
  const { goal } = terms;
  if (!found || (!promoted && found.obstacles.length === 0))
    return [
      `Unproven: the champion led on the train tasks, which proves nothing, and ${status === "complete" ? "no budget was left to certify it" : "is not certified yet"}.`,
    ];
  const [lower] = found.interval;
  const sure = `with ${percent(1 - alpha)} confidence`;
  if (promoted)
    return [
      goal === "better"
        ? `Promoted: ${describeRates(found)}. The gain is ${lower >= 0.0005 ? `at least ${points(lower).slice(1)} points` : "above zero"}, ${sure}.`
        : `Promoted: the champion costs ${found.cost.ratio.toFixed(2)} times the seed, and its gain is at least ${points(lower)} points, ${sure}.`,
    ];
  const needed = found.unitsNeeded
    ? `at this rate it would take about ${count(found.unitsNeeded, "validation task")}, and it had ${found.units}`
    : "at this rate no number of tasks would show it";
  const why: Record<Obstacle, string> = {
    unproven: `It is not shown to be ${goal === "better" ? "better than" : `within ${points(terms.test.margin).slice(1)} points of`} the seed: ${needed}.`,
    "no-evidence": `More than ${percent(terms.test.maxMissing)} of its pairs gave no evidence.`,
    "too-costly": `It costs ${found.cost.ratio.toFixed(2)} times the seed, and ${terms.costPer === "green" ? "each of its greens " : ""}may cost ${terms.maxCostRatio} times.`,
    "too-slow": `It takes more than ${terms.maxTimeRatio} times as long as the seed.`,
    "fewer-greens": "Its green rate is lower than the seed's by more than the margin.",
    "not-cheaper": `It is not shown to be ${percent(terms.leastSaving)} cheaper than the seed.`,
  };
  return [
    "Unproven: the champion is not promoted.",
    ...found.obstacles.map((obstacle) => why[obstacle]),
    ...(found.stopped ? STOPS[found.stopped] : []),
  ];
}

function describeRates({ rates, metric }: NonNullable<ChampionResult["certification"]>): string {
  const champion = percent(rates.b ?? 0);
  const seed = percent(rates.a ?? 0);
  if (metric === "green") return `the champion passes ${champion} of unseen tasks, and the seed ${seed}`;
  return `the champion scores ${champion}${isCheckMetric(metric) ? ` for ${metric}` : ""} on unseen tasks, and the seed ${seed}`;
}

const STOPS = {
  hopeless: ["Its certification gave up early, as hopeless."],
  budget: ["The budget did not reach every validation task."],
  "out-of-tasks": [],
};
