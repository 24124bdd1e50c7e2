import type { Contract } from "../../record/contract.js";
import { isEvidence, tally } from "../../record/outcome.js";
import { pairedRunAt } from "../../record/pairs.js";
import { outcomeOf, type RunState, spendOf } from "../../record/runs.js";
import { sum, tokensOf } from "../../record/spend.js";
import { grouped } from "../../stats/grouped.js";
import { naturally } from "../../stats/natural-order.js";
import { rateInterval } from "../../stats/paired.js";
import { charted, type RunRow, type Section, tabled } from "../document.js";
import type { Finding } from "../method.js";
import { TAGS } from "../run-rows.js";

const MAX_COLUMNS = 24;

/** The sections that compare the harnesses. */
export function gridSections(
  finding: Finding,
  columnOf: (run: RunState) => string,
  all: readonly RunState[],
  rows: readonly RunRow[],
): Section[] {
  const runs = all.toSorted((a, b) => naturally(a.place, b.place));
  const judged = runs.filter((run) => run.task !== "" && outcomeOf(run) !== "unjudged");
  const groups = [...grouped(judged, columnOf)];
  const largest = groups.toSorted(([, a], [, b]) => b.length - a.length).slice(0, MAX_COLUMNS);
  // The seed's columns come first, and those of paired stages and of contrasts last.
  const rank = (name: string) =>
    2 * Number(name.includes(",") || name === "contrasts") - Number(name.startsWith("seed"));
  const columns = largest.sort(([a], [b]) => rank(a) - rank(b) || naturally(a, b));
  const byTask = columns.map(([, own]) => grouped(own, ({ task }) => task));
  const outcomes = new Map(rows.map(({ place, outcome }) => [place, outcome]));
  const marks = (own: readonly RunState[] = []) => ({
    runs: own.map(({ place, outcome }) => ({ place, outcome: outcomes.get(place) ?? outcome })),
  });
  const tasks = [...new Set(byTask.flatMap((own) => [...own.keys()]))].sort(naturally);

  const totals = tabled(
    "Harnesses",
    ["harness", "green"],
    columns.length > 1
      ? columns.map(([name, own]) => [
          name,
          { text: `${tally(own).passed} of ${tally(own).total}`, opens: { tag: TAGS.harness + name } },
        ])
      : [],
  );
  const grid = tabled(
    "Tasks by harness",
    ["task", ...columns.map(([name, own]) => `${name} (${tally(own).passed}/${tally(own).total})`)],
    judged.length > 1 ? tasks.map((task) => [task, ...byTask.map((own) => marks(own.get(task)))]) : [],
    `A mark for each run, which opens it: ✓ green, ✗ failed, ? no evidence.${groups.length > MAX_COLUMNS ? ` These are the ${MAX_COLUMNS} harnesses of ${groups.length} with the most runs.` : ""}`,
  );
  return [...asIndex([...grid, ...totals]), ...(columns.length > 1 ? costSections(columns, finding) : [])];
}

export const asIndex = (sections: readonly Section[]): Section[] =>
  sections.map((section) => ({ ...section, isIndex: true }));

/** By default a harness has a column for each stage, as stages have their own tasks. */
export function columnNamer(contract: Contract, { columnOf, harnessNames }: Finding): (run: RunState) => string {
  const names = new Map([[contract.harness.doc, "seed"], ...(harnessNames ?? [])]);
  return (run) => {
    const own = columnOf?.(run);
    if (own !== undefined) return own;
    const paired = pairedRunAt(run.place);
    const harness = (run.attempts[0]?.worked.harness ?? run.ended?.executed ?? run.harness)?.doc;
    const name = harness === undefined ? "not started" : (names.get(harness) ?? harness.slice(0, 8));
    return paired ? `${name}, ${paired.stage}` : name;
  };
}

function costSections(columns: readonly [string, RunState[]][], { columnCosts }: Finding): Section[] {
  const seen = columns.flatMap(([name, all]) => {
    const runs = all.filter(({ outcome }) => isEvidence(outcome));
    const spend = columnCosts ? columnCosts.get(name) : sum(runs.map(spendOf));
    return runs.length > 0 && spend ? { name, runs, spend, paidFor: (columnCosts ? all : runs).length } : [];
  });
  const isPriced = seen.every(({ spend }) => spend.usd);
  const points = seen.map(({ name, runs, spend, paidFor }) => {
    const y = tally(runs).passed / runs.length;
    const tasks = new Set(runs.map(({ task }) => task)).size;
    return {
      name,
      x: (isPriced ? (spend.usd ?? 0) : tokensOf(spend)) / paidFor,
      y,
      interval: rateInterval([y], 0.025, tasks),
    };
  });
  return charted(
    "Quality against cost",
    [
      {
        title: "harnesses",
        x: `${isPriced ? "dollars" : "tokens"} a run`,
        y: "green rate",
        isCurve: false,
        points: points.some(({ x }) => x > 0) ? points : [],
      },
    ],
    `Each on the tasks that it ran, which may differ, with 95% intervals.${columnCosts ? " The cost includes the roles." : ""}`,
  );
}
