import type { Contract } from "../../record/contract.js";
import { isEvidence, tally } from "../../record/outcome.js";
import { pairedRunAt } from "../../record/pairs.js";
import { lastVerdictOf, outcomeOf, type RunState, spendOf } from "../../record/runs.js";
import { type Spend, sum, tokensOf } from "../../record/spend.js";
import { describeVerdict } from "../../record/words.js";
import { grouped } from "../../stats/grouped.js";
import { naturally } from "../../stats/natural-order.js";
import { rateInterval } from "../../stats/paired.js";
import { mean } from "../../stats/sums.js";
import { charted, type Section, tabled } from "../document.js";
import type { Finding } from "../method.js";
import { describeCost } from "../text.js";

const MAX_COLUMNS = 24;

/** The sections that compare the harnesses, and the list of all runs. */
export function gridSections(contract: Contract, finding: Finding, all: readonly RunState[]): [Section[], Section[]] {
  const runs = all.toSorted((a, b) => naturally(a.place, b.place));
  const judged = runs.filter((run) => run.task !== "" && outcomeOf(run) !== "unjudged");
  const groups = [...grouped(judged, columnNamer(contract, finding))];
  const largest = groups.toSorted(([, a], [, b]) => b.length - a.length).slice(0, MAX_COLUMNS);
  const rank = (name: string) =>
    2 * Number(name.includes(",") || name === "contrasts") - Number(name.startsWith("seed"));
  const columns = largest.sort(([a], [b]) => rank(a) - rank(b) || naturally(a, b));
  const byTask = columns.map(([, own]) => grouped(own, ({ task }) => task));
  const marks = (own: readonly RunState[] = []) => ({
    runs: own.map((run) => ({ place: run.place, outcome: outcomeOf(run) })),
  });
  const tasks = [...new Set(byTask.flatMap((own) => [...own.keys()]))].sort(naturally);

  const grid = tabled(
    "Tasks by harness",
    ["task", ...columns.map(([name, own]) => `${name} (${tally(own).passed}/${tally(own).total})`)],
    judged.length > 1 ? tasks.map((task) => [task, ...byTask.map((own) => marks(own.get(task)))]) : [],
    `A mark for each run, which opens it: ✓ green, ✗ failed, ? no evidence.${groups.length > MAX_COLUMNS ? ` These are the ${MAX_COLUMNS} harnesses of ${groups.length} with the most runs.` : ""}`,
  );
  const list = tabled(
    "Runs",
    ["run", "task", "", "outcome", "attempts", "cost", "last verdict"],
    runs.map((run) => {
      const verdict = lastVerdictOf(run);
      return [
        { place: run.place },
        run.task,
        marks([run]),
        outcomeOf(run),
        String(run.attempts.length),
        describeCost(spendOf(run)),
        run.reason ?? (verdict ? describeVerdict(verdict, true) : ""),
      ];
    }),
  );
  const asIndex = (sections: Section[]) => sections.map((section) => ({ ...section, isIndex: true }));
  return [[...asIndex(grid), ...(columns.length > 1 ? costSections(columns) : [])], asIndex(list)];
}

/** By default a harness has a column for each stage, as stages have their own tasks. */
export function columnNamer(contract: Contract, { columnOf, harnessNames }: Finding): (run: RunState) => string {
  const names = new Map([[contract.harness.doc, "seed"], ...(harnessNames ?? [])]);
  return (run) => {
    const own = columnOf?.(run);
    if (own !== undefined) return own;
    const paired = pairedRunAt(run.place);
    const harness = (run.attempts[0]?.worked.harness ?? run.ended?.executed)?.doc;
    const name = harness === undefined ? "not started" : (names.get(harness) ?? harness.slice(0, 8));
    return paired ? `${name}, ${paired.stage}` : name;
  };
}

function costSections(columns: readonly [string, RunState[]][]): Section[] {
  const seen = columns
    .map(([name, runs]) => [name, runs.filter(({ outcome }) => isEvidence(outcome))] as const)
    .filter(([, runs]) => runs.length > 0);
  const spends = seen.map(([, runs]) => sum(runs.map(spendOf)));
  const isPriced = spends.every(({ usd }) => usd);
  const points = seen.map(([name, runs], index) => {
    const spend = spends[index] as Spend;
    const rates = [...grouped(runs, ({ task }) => task).values()].map((own) => tally(own).passed / own.length);
    return {
      name,
      x: (isPriced ? (spend.usd ?? 0) : tokensOf(spend)) / runs.length,
      y: mean(rates),
      interval: rateInterval(rates, 0.025),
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
    "Each on the tasks that it ran, which may differ, with 95% intervals.",
  );
}
