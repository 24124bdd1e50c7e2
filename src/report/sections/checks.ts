import { excerpt } from "../../agents/excerpt.js";
import { type CheckRate, type CheckResult, comparedRuns, endedRuns } from "../../record/check-rates.js";
import { ALL_CHECKS, describeMark, isInMetric, type Mark } from "../../record/checks.js";
import { type Contract, modelLabel } from "../../record/contract.js";
import { tally } from "../../record/outcome.js";
import { pairedRunAt } from "../../record/pairs.js";
import type { RecordOf } from "../../record/record.js";
import { type Section, tabled } from "../document.js";
import type { Finding, Summary } from "../method.js";
import { readOr } from "../source.js";
import { count, oneLine } from "../text.js";

/** A suite of a skill's evals has hundreds of checks. Past this many, only the report lists them all. */
const MAX_PRINTED = 20;

/** A method's finding with what its runs' checks gave. Where a check is the metric, the answer says so. */
export function withCheckRates(finding: Finding, { checks }: Summary, record: RecordOf): Finding {
  if (!checks) return finding;
  const { contract } = record;
  const { isSingleRun } = contract.policy;
  const runs = endedRuns(record.contract, record.events);
  const metric = contract.checks?.metric;
  const byMetric = metric ? ` ${describeMetric(contract, metric, hasTests(runs))}` : "";
  const all = Object.entries(checks);
  const isLong = all.length > MAX_PRINTED;
  const printed = isLong ? all.filter(([name]) => name === metric || name === ALL_CHECKS) : all;
  const note = [
    "In percent, over tasks, with 95% intervals. A check changes no outcome.",
    ...describeChecker(contract),
    ...(isLong ? ['"spine report" has the rate of each check.'] : []),
  ].join(" ");
  return {
    ...finding,
    found: finding.found + byMetric,
    ...(finding.headline && { headline: finding.headline + byMetric }),
    sections: [
      ...(finding.sections ?? []),
      ...rateSections("Checks", printed, contract, runs, note),
      ...(isSingleRun ? unpassedSections(runs, record) : []),
    ],
    appendix: (reported) => [
      ...(finding.appendix?.(reported) ?? []),
      ...(isLong ? rateSections("Each check", all, contract, runs) : []),
      ...(isSingleRun ? [] : unpassedSections(runs, record)),
    ],
    warnings: [
      ...(finding.warnings ?? []),
      ...(isSingleRun ? [] : noResultWarnings(runs)),
      ...(metric ? fewerGreensWarnings(runs) : []),
    ],
  };
}

type Runs = ReturnType<typeof endedRuns>;

const hasTests = (runs: Runs): boolean => runs.some(({ outcome }) => outcome !== "unjudged");

const sideNames = (runs: Runs) =>
  runs.some(({ place }) => pairedRunAt(place)?.stage === "compare") ? { a: "A", b: "B" } : { a: "seed", b: "champion" };

function rateSections(
  title: string,
  results: readonly [string, CheckResult][],
  contract: Contract,
  runs: Runs,
  note?: string,
): Section[] {
  const names = sideNames(runs);
  const isTested = hasTests(runs);
  const rates = results.flatMap(([name, result]) =>
    "a" in result
      ? (["a", "b"] as const).map((side) => ({ name, side: [names[side]], ...result[side] }))
      : [{ name, side: [], ...result }],
  );
  const rows = rates
    .filter(({ total, noResult }) => total + noResult > 0)
    .map(({ name, side, ...rate }) => [
      checkLabel(contract, name),
      ...side,
      `${rate.passed}/${rate.total}`,
      describeRate(rate),
      ...(isTested ? [rate.metricRate === null ? "-" : inPercent(rate.metricRate)] : []),
      String(rate.noResult),
    ]);
  const side = comparedRuns(runs) ? ["side"] : [];
  return tabled(
    title,
    ["check", ...side, "passed", "rate", ...(isTested ? ["and green"] : []), "no result"],
    rows,
    note,
  );
}

function unpassedSections(runs: Runs, record: RecordOf): Section[] {
  const rows = runs.flatMap(({ place, checks = [] }) =>
    checks
      .filter(({ passed }) => !passed)
      .map((mark) => [{ place }, checkLabel(record.contract, mark.name), describeMark(mark), outputOf(mark, record)]),
  );
  return tabled("Checks not passed", ["run", "check", "result", "output"], rows);
}

function noResultWarnings(runs: Runs): string[] {
  const missing = runs.flatMap(({ checks = [] }) => checks.filter(({ passed }) => passed === null));
  const [first] = missing;
  return first
    ? [
        `A check gave no result ${count(missing.length, "time")}, which is no evidence. The first is ${first.name}: ${describeMark(first)}.`,
      ]
    : [];
}

function fewerGreensWarnings(runs: Runs): string[] {
  const sides = comparedRuns(runs);
  if (!sides) return [];
  const a = tally(sides.a);
  const b = tally(sides.b);
  const name = sideNames(runs).b === "B" ? "B" : "the champion";
  return b.passed < a.passed
    ? [`Fewer runs are green with ${name}: ${b.passed} of ${b.total}, against ${a.passed} of ${a.total}.`]
    : [];
}

function describeChecker({ roles: { checker } }: Contract): string[] {
  if (!checker) return [];
  const source =
    checker.provider === "sim" ? "the simulated model drew these at random" : `these are by ${modelLabel(checker)}`;
  return [`A model's marks are its opinion: ${source}.`];
}

/** A check's name as it is shown anywhere. */
export function checkLabel({ checks }: Contract, name: string): string {
  const isModelMarked = checks?.list.some((each) => each.modelMarked && isInMetric(each.name, name));
  return isModelMarked ? `${name} (model-marked)` : name;
}

const describeMetric = (contract: Contract, metric: string, isTested: boolean): string =>
  `The metric is ${checkLabel(contract, metric)}${isTested ? ", on which a run that fails its tests scores 0" : ""}.`;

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
