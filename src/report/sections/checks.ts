import { excerpt } from "../../agents/excerpt.js";
import { type CheckRate, comparedRuns, endedRuns } from "../../record/check-rates.js";
import { ALL_CHECKS, describeMark, type Mark } from "../../record/checks.js";
import { type Contract, modelLabel } from "../../record/contract.js";
import { tally } from "../../record/outcome.js";
import { pairedRunAt } from "../../record/pairs.js";
import type { RecordOf } from "../../record/record.js";
import { tabled } from "../document.js";
import type { Finding, Summary } from "../method.js";
import { readOr } from "../source.js";
import { count, oneLine } from "../text.js";

/** A method's finding with what its runs' checks gave. Where a check is the metric, the answer says so. */
export function withCheckRates(finding: Finding, { checks }: Summary, record: RecordOf): Finding {
  if (!checks) return finding;
  const { contract, events } = record;
  const runs = endedRuns(events);
  const compared = comparedRuns(runs);
  const names = runs.some(({ place }) => pairedRunAt(place)?.stage === "compare")
    ? { a: "A", b: "B" }
    : { a: "seed", b: "champion" };
  const rates = Object.entries(checks).flatMap(([name, result]) =>
    "a" in result
      ? (["a", "b"] as const).map((side) => ({ name, side: [names[side]], ...result[side] }))
      : [{ name, side: [], ...result }],
  );
  const metric = contract.checks?.metric;
  const hasTests = runs.some(({ outcome }) => outcome !== "unjudged");
  const rows = rates.map(({ name, side, ...rate }) => [
    checkLabel(contract, name),
    ...side,
    `${rate.passed}/${rate.total}`,
    describeRate(rate),
    ...(hasTests ? [rate.metricRate === null ? "-" : inPercent(rate.metricRate)] : []),
    String(rate.noResult),
  ]);
  const titles = [
    "check",
    ...(compared ? ["side"] : []),
    "passed",
    "rate",
    ...(hasTests ? ["and green"] : []),
    "no result",
  ];
  const checker = contract.roles.checker;
  const note = [
    "In percent, over tasks, with 95% intervals. A check changes no outcome.",
    checker &&
      `A model's marks are its opinion: ${checker.provider === "sim" ? "the simulated model drew these at random" : `these are by ${modelLabel(checker)}`}.`,
  ];
  const unpassed = runs.flatMap(({ place, checks: marks = [] }) =>
    marks.filter(({ passed }) => !passed).map((mark) => ({ place, mark })),
  );
  const reasons = () =>
    tabled(
      "Checks not passed",
      ["run", "check", "result", "output"],
      unpassed.map(({ place, mark }) => [
        { place },
        checkLabel(contract, mark.name),
        describeMark(mark),
        outputOf(mark, record),
      ]),
    );
  const missing = unpassed.filter(({ mark }) => mark.passed === null);
  const greens = compared && { a: tally(compared.a), b: tally(compared.b) };
  const byMetric = metric ? ` ${describeMetric(contract, metric, hasTests)}` : "";
  const { isSingleRun } = contract.policy;
  return {
    ...finding,
    found: finding.found + byMetric,
    ...(finding.headline && { headline: finding.headline + byMetric }),
    sections: [
      ...(finding.sections ?? []),
      ...tabled("Checks", titles, runs.length > 0 ? rows : [], note.filter(Boolean).join(" ")),
      ...(isSingleRun ? reasons() : []),
    ],
    appendix: (all) => [...(finding.appendix?.(all) ?? []), ...(isSingleRun ? [] : reasons())],
    warnings: [
      ...(finding.warnings ?? []),
      ...(missing[0] && !isSingleRun
        ? [
            `${count(missing.length, "check")} gave no result, which is no evidence. The first is ${missing[0].mark.name}: ${describeMark(missing[0].mark)}.`,
          ]
        : []),
      ...(metric && greens && greens.b.passed < greens.a.passed
        ? [
            `Fewer runs are green with ${names.b}: ${greens.b.passed} of ${greens.b.total}, against ${greens.a.passed} of ${greens.a.total}.`,
          ]
        : []),
    ],
  };
}

/** A check's name as it is shown anywhere. */
export function checkLabel({ checks }: Contract, name: string): string {
  const isModelMarked = checks?.list.some((each) => each.modelMarked && (name === ALL_CHECKS || each.name === name));
  return isModelMarked ? `${name} (model-marked)` : name;
}

const describeMetric = (contract: Contract, metric: string, hasTests: boolean): string =>
  `The metric is ${checkLabel(contract, metric)}${hasTests ? ", on which a run that fails its tests scores 0" : ""}.`;

const inPercent = (rate: number): string => (100 * rate).toFixed(1);

const describeRate = ({ rate, interval }: CheckRate): string =>
  rate === null || !interval ? "-" : `${inPercent(rate)} (${interval.map(inPercent).join(" to ")})`;

const outputOf = ({ output }: Mark, { blobs }: RecordOf): string =>
  output
    ? readOr(
        () => oneLine(excerpt(blobs.text(output).trim(), 200)),
        () => "(withheld)",
      )
    : "";
