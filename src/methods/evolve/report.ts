import type { ContractOf } from "../../record/contract.js";
import type { Obstacle, SearchEnding } from "../../record/decisions.js";
import type { SummaryOf } from "../../record/summary.js";
import { TOO_COSTLY } from "../../record/words.js";
import { clipped, count, describeCost, percent, points, table, typed } from "../../report/text.js";
import { claimRow, contrastRows, costRows, describeP, span } from "../compare/report.js";
import { describeReuse } from "../shared/forecast-text.js";

type Evolved = SummaryOf<"evolve">;
type Contract = ContractOf<"evolve">;

export function describeEvolution(summary: Evolved, contract: Contract): { lines: string[]; next: string[] } {
  return {
    lines: [...describeEvidence(summary, contract), "", ...describeSearch(summary)],
    next: nextSteps(summary, contract),
  };
}

/** What is known of the champion. It leads with the bound, as the estimate beside it is a selected one. */
export function describeEvidence(summary: Evolved, contract: Contract): string[] {
  const warning = describeReuse(summary.reuse);
  return [
    ...evolutionLines(summary, contract),
    ...table(evolutionRows(summary, contract)),
    ...(warning ? [`Warning: ${warning}`] : []),
  ];
}

export function evolutionRows(summary: Evolved, contract: Contract): string[][] {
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
          : contract.opened.some(({ stage }) => stage === "scorecard")
            ? "opened, and not finished"
            : `${count(summary.splits.scorecard, "task")}, sealed`,
    ],
    ...(controls ? [control("retries", controls.retries), control("best-of-N", controls.bestOfN)] : []),
    claimRow(claim),
  ];
}

export function evolutionLines(
  { promoted, champion, seed, certification: found, goal, alpha, status, pruning }: Evolved,
  contract: Contract,
): string[] {
  const name = `the champion ${champion.slice(0, 12)}`;
  if (champion === seed)
    return [
      `No change: ${pruning.length > 0 ? "pruning undid what was adopted" : "no proposal was adopted"}, so the seed stays and the validation tasks are unused.`,
    ];
  if (!found || (!promoted && found.obstacles.length === 0))
    return [
      `Unproven: ${name} led on the train tasks, which proves nothing, and ${status === "complete" ? "no budget was left to certify it" : "is not certified yet"}.`,
    ];
  const [lower] = found.interval;
  const sure = `with ${percent(1 - alpha)} confidence`;
  if (promoted)
    return [
      goal === "better"
        ? `Promoted: ${name} ${lower >= 0.0005 ? `gains at least ${points(lower).slice(1)} points on` : "is better than"} the seed, ${sure}.`
        : `Promoted: ${name} costs ${found.cost.ratio.toFixed(2)} times the seed, and its gain is at least ${points(lower)} points, ${sure}.`,
    ];
  const needed = found.unitsNeeded
    ? `at this rate it would take about ${count(found.unitsNeeded, "validation task")}, and it had ${found.units}`
    : "at this rate no number of tasks would show it";
  const why: Record<Obstacle, string> = {
    unproven: `It is not shown to be ${goal === "better" ? "better than" : `within ${points(contract.test.margin).slice(1)} points of`} the seed: ${needed}.`,
    "no-evidence": `More than ${percent(contract.test.maxMissing)} of its pairs gave no evidence.`,
    "too-costly": `It costs ${found.cost.ratio.toFixed(2)} times the seed, and may cost ${contract.maxCostRatio} times.`,
    "too-slow": `It takes more than ${contract.maxTimeRatio} times as long as the seed.`,
    "not-cheaper": `It is not shown to be ${percent(contract.recipe.saving.least)} cheaper than the seed.`,
  };
  return [
    `Unproven: ${name} is not promoted.`,
    ...found.obstacles.map((obstacle) => why[obstacle]),
    ...(found.stopped ? STOPS[found.stopped] : []),
  ];
}

const STOPS = {
  hopeless: ["Its certification gave up early, as hopeless."],
  budget: ["The budget did not reach every validation task."],
  "out-of-tasks": [],
};

const ENDINGS: Readonly<Record<SearchEnding, string>> = {
  budget: "its share of the budget was spent",
  rounds: "its rounds were used",
  "no-failures": "no train task failed",
  "no-ideas": "several proposals in a row came to nothing",
  rewritten: "the budget bought one rewrite",
};

const MAX_PROPOSALS = 12;

function describeSearch({
  proposals,
  searchEnded,
  predictions: { flips, risks },
  runsUsed,
  proposerSpend,
  pruning,
  frontier,
}: Evolved): string[] {
  const fates = [...new Set(proposals.map(({ fate }) => fate))].map(
    (fate) => `${proposals.filter((each) => each.fate === fate).length} ${fate}`,
  );
  const rank = ({ fate }: (typeof proposals)[number]) => Number(fate !== "adopted");
  const shown = proposals
    .toSorted((a, b) => rank(a) - rank(b))
    .slice(0, MAX_PROPOSALS)
    .sort((a, b) => a.round - b.round);
  const rows = shown.map(({ round, fate, detail, race, layer, cause }) => [
    String(round),
    fate,
    race ? `${race.score > 0 ? "+" : ""}${race.score.toFixed(1)} in ${count(race.runs, "run")}` : "",
    [layer && `${layer}: ${clipped(cause, 100)}`, detail && `(${clipped(detail, 100)})`].filter(Boolean).join(" "),
  ]);
  return [
    `${count(proposals.length, "proposal")}${fates.length > 0 ? ` (${fates.join(", ")}) for ${describeCost(proposerSpend)},` : ""} and ${count(runsUsed, "run")} in all.${searchEnded ? ` The search ended as ${ENDINGS[searchEnded]}.` : ""}`,
    ...(rows.length > 0 ? table([["round", "fate", "lead in greens", "cause"], ...rows]) : []),
    ...(proposals.length > shown.length
      ? [`  and ${proposals.length - shown.length} more; --json lists them all`]
      : []),
    ...pruning.map(
      ({ layer, greens, dropped }) =>
        `Without ${layer}, ${greens.without} train tasks were green, against ${greens.with}: it ${dropped ? "is switched off" : "stays"}.`,
    ),
    ...(frontier.length > 0
      ? [
          "The best on the train tasks, which DIR#ROUND names as a harness:",
          ...table(
            frontier.map(({ tag, round, rate }) => [
              tag ?? "overall",
              round === null ? "the seed" : `round ${round}`,
              percent(rate),
            ]),
          ),
        ]
      : []),
    ...(flips.tested + risks.tested > 0
      ? [
          `Of the predictions that a race tested, ${flips.right} of ${count(flips.tested, "flip")} and ${risks.right} of ${count(risks.tested, "risk")} came true.`,
        ]
      : []),
  ];
}

function nextSteps(
  { dir, promoted, champion, seed, scorecard, controls, splits, searchEnded, proposals }: Evolved,
  { limits, origin, surfaces, closing, maxCostRatio }: Contract,
): string[] {
  const here = typed(dir);
  // Layers have no place among a repository's instructions.
  const to =
    origin.kind !== "folder" && (origin.kind === "bundled" || (surfaces.includes("layers") && origin.kind !== "file"))
      ? " --to NEW-FOLDER"
      : "";
  if (champion === seed && closing) return [];
  if (champion === seed && proposals.some(({ detail }) => detail?.startsWith(TOO_COSTLY)))
    return [
      `A proposal was dropped as over ${maxCostRatio} times as costly as the seed. To allow that, start again with a higher --max-cost-ratio.`,
    ];
  if (champion === seed && searchEnded === "no-ideas")
    return [
      `Read the proposer's replies: spine show ${here} --run search/${proposals.at(-1)?.round ?? 0}`,
      'Start again with a stronger model under "roles.proposer" in an experiment file.',
    ];
  if (champion === seed) {
    const raise =
      searchEnded === "budget"
        ? "with a higher --max-usd, --max-tokens or --max-runs"
        : `--rounds ${2 * (limits.rounds ?? 0)}`;
    return searchEnded === "no-failures"
      ? ["Give it harder tasks, or try --goal cheaper."]
      : [`Search on: spine replay ${here} --resume ${raise}`];
  }
  return [
    promoted ? `Write it back: ralph apply ${here}${to}` : `See the change: ralph apply ${here}${to} --dry-run`,
    ...(promoted ? [] : [`Try it on fresh tasks: ralph compare ${typed(`${dir}#seed`)} ${here} --tasks OTHER-SUITE`]),
    ...(!scorecard && splits.scorecard > 0 ? [`Get the unbiased figure, once: ralph scorecard ${here}`] : []),
    ...(promoted && !controls ? [`See whether retries do as well for the money: ralph controls ${here}`] : []),
  ];
}
