import { holdoutTerms } from "../../lab/certify.js";
import { pairedRunAt } from "../../record/pairs.js";
import type { RecordOf } from "../../record/record.js";
import { listed } from "../../record/words.js";
import { asFindings, tabled, withLines } from "../../report/document.js";
import type { Finding, Summary } from "../../report/method.js";
import { count, oneLine, percent, points, typed } from "../../report/text.js";
import { total } from "../../stats/sums.js";
import { applyCommand, championFinding, championNextSteps } from "../shared/champion-report.js";
import { describeRatio, span } from "../shared/pair-rows.js";
import { ABLATE_PLACE, type AblateContract } from "./contract.js";
import { halvesOf } from "./halves.js";
import type { AblateResult } from "./summary.js";

const UNSEEN = [
  '"Unclear" does not mean useless: such a part may be worth anything in its interval.',
  "Each part is measured beside a random half of the others. Two parts that stand in for each other, or that work only together, each show about half of their joint effect.",
  "A part about style, safety or work that these tasks lack cannot show its worth in their tests.",
];

export function reportAblation(summary: Summary<AblateResult>, record: RecordOf<AblateContract>): Finding {
  const { parts, alpha, units, runs, champion, seed, dir, certification } = summary;
  const { holdout, opened = [] } = record.contract;
  const isTrimmed = champion !== seed;
  const trial = championFinding(summary, record, { ...holdoutTerms(holdout), test: holdout.test, opened }, "");
  const isUntested = isTrimmed && holdout.splits.validation.length === 0;
  const needsNewFolder = holdout.origin.kind === "bundled";
  const apply = applyCommand(dir, needsNewFolder);
  const { metric, maxMissing } = holdout.test;
  const lacksEvidence = summary.missing > maxMissing * runs;
  const details = isTrimmed
    ? [
        describeTrim(summary),
        ...(isUntested ? ["It is untested, as no task was held out."] : [trial.found, ...trial.details]),
      ]
    : [];
  return {
    found: headline(summary, lacksEvidence),
    details,
    sure: [
      `From ${count(runs, "run")} on ${count(units, "task")}. The chance of any false verdict is about ${percent(alpha)} at most.`,
      ...details,
    ].join(" "),
    unshown: UNSEEN.join(" "),
    warnings: [...(certification ? trial.warnings : []), ...(lacksEvidence ? [] : roomWarnings(summary))],
    sections: [
      ...asFindings(tabled("Parts", ["part", "tokens", "gain in points", "cost", "verdict"], parts.map(partRow))),
      ...withLines("What this cannot see", UNSEEN),
      ...(certification
        ? asFindings(
            trial.sections.map((section) => ({
              ...section,
              title: "The trimmed harness (champion) against the original (seed)",
            })),
          )
        : []),
    ],
    appendix: () => (isTrimmed ? trial.appendix() : []),
    next: isUntested
      ? [
          `See the change: ${apply} --dry-run`,
          `Test it on fresh tasks: ralph compare ${typed(`${dir}#seed`)} ${typed(dir)} --goal cheaper${metric ? ` --metric ${typed(metric)}` : ""} --tasks OTHER-SUITE`,
          `Write it back untested: ${apply} --unproven`,
        ]
      : isTrimmed
        ? championNextSteps(summary, needsNewFolder)
        : [],
    tagsOf({ place, task }) {
      const has = place.startsWith(`${ABLATE_PLACE}/`)
        ? halvesOf(task, record.contract)[Number(place.split("/").at(-1))]
        : [];
      return (has ?? []).flatMap((isKept, index) => (isKept ? [] : withoutTag(parts[index]?.name ?? "")));
    },
    wholeHarness: record.contract.harness,
    columnOf: ({ place }) => ({ a: "original", b: "trimmed", none: "halves" })[pairedRunAt(place)?.side ?? "none"],
  };
}

function headline({ parts, isMeasured, missing, runs }: AblateResult, lacksEvidence: boolean): string {
  if (!isMeasured) return "No part has a verdict yet, as not every run has been made.";
  if (lacksEvidence)
    return `No part has a verdict, as ${missing} of ${count(runs, "run")} gave no evidence. "ralph tasks check" says what is wrong with a task.`;
  const titles = { helps: "Helps", hurts: "Hurts", costs: "Costs more, with no gain shown" };
  const found = Object.entries(titles).flatMap(([verdict, title]) => {
    const names = parts.filter((part) => part.verdict === verdict).map(({ name }) => name);
    return names.length > 0 ? `${title}: ${listed(names)}.` : [];
  });
  const unclear = parts.filter(({ verdict }) => verdict === "unclear").length;
  const rest = `${unclear} of ${count(parts.length, "part")} ${unclear === 1 ? "is" : "are"} unclear, which does not show that ${unclear === 1 ? "it is" : "they are"} useless.`;
  return oneLine([...found, ...(unclear > 0 ? [rest] : [])].join(" "));
}

function describeTrim({ parts }: AblateResult): string {
  const removed = parts.filter((part) => part.removed);
  const tokensOf = (some: typeof parts) => total(some.map(({ tokens }) => tokens));
  return oneLine(
    `The trimmed harness leaves out ${listed(removed.map(({ name }) => name))}: ${tokensOf(removed)} of ${count(tokensOf(parts), "token")}.`,
  );
}

const withoutTag = (name: string): string => `without: ${name}`;

const partRow = ({ name, tokens, gain, interval, costRatio, costInterval, verdict }: AblateResult["parts"][number]) => [
  { text: name, opens: { tag: withoutTag(name) } },
  String(tokens),
  `${points(gain)} (${span(interval)})`,
  costRatio !== null && costInterval ? describeRatio(costRatio, costInterval) : "",
  verdict,
];

const roomWarnings = ({ rate }: AblateResult): string[] =>
  rate !== null && (rate >= 0.9 || rate <= 0.1)
    ? [`${percent(rate)} of the runs passed, so these tasks leave little room for a part to change the result.`]
    : [];
