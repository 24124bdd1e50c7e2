import { cohortFinding } from "../../methods/cohort/report.js";
import { comparisonLines, comparisonRows, span } from "../../methods/compare/report.js";
import { customLine, decisionRows, harnessRows } from "../../methods/custom/report.js";
import { evalLine, evalNotes, ratesRows } from "../../methods/eval/report.js";
import { evolutionLines, evolutionRows } from "../../methods/evolve/report.js";
import { gateSections, searchSections } from "../../methods/evolve/search-sections.js";
import { streamLines, streamRows } from "../../methods/label-free/report.js";
import { matrixNotes, matrixTables } from "../../methods/matrix/tables.js";
import { armRows, probeLine, readoutRows } from "../../methods/probe/report.js";
import { whyEnded } from "../../methods/run/report.js";
import { describeReuse } from "../../methods/shared/forecast-text.js";
import { CLAIMS, type Claim, type Level } from "../../record/claims.js";
import type { ContractOf } from "../../record/contract.js";
import { RUN_PLACE } from "../../record/places.js";
import type { ExperimentRecord } from "../../record/record.js";
import type { RunState } from "../../record/runs.js";
import type { Summary, SummaryOf } from "../../record/summary.js";
import { describeVerdict } from "../../record/words.js";
import { type Answer, type Section, tabled } from "../document.js";
import type { Experiment } from "../experiments.js";
import { diffIn } from "../scenes.js";
import { readOr } from "../source.js";
import { describeCheck, describeMining } from "../suite.js";
import { count, percent, points } from "../text.js";
import { harnessDiff, lineageSections } from "./lineage.js";
import { streamSections } from "./stream.js";
import { ceilingWarnings, taughtIn, teachingWarnings } from "./warnings.js";

/** What is particular to a method in its report. */
export interface Finding extends Omit<Answer, "cost"> {
  readonly warnings?: readonly string[];
  readonly sections: readonly Section[];
}

export function findingOf(summary: Summary, record: ExperimentRecord, experiments: readonly Experiment[]): Finding {
  // In the user's own repository there is no reference to give away.
  const withReferences = summary.method === "run" ? [] : experiments;
  const taught = withReferences.flatMap(taughtIn);
  const own = ofMethod(
    summary,
    record,
    experiments.flatMap(({ runs }) => runs),
    taught,
  );
  return {
    ...own,
    warnings: [...(own.warnings ?? []), ...teachingWarnings(withReferences, taught)],
    sections: [...own.sections, ...lineageSections(record)],
  };
}

function ofMethod(
  summary: Summary,
  record: ExperimentRecord,
  runs: readonly RunState[],
  taught: readonly RunState[],
): Finding {
  const { contract, events } = record;
  switch (summary.method) {
    case "run": {
      const run = runs.find(({ place }) => place === RUN_PLACE);
      const worked = run?.attempts.at(-1)?.worked;
      const verdict = run?.attempts.at(-1)?.judged?.verdict;
      const diff = worked && readOr(() => diffIn(worked, contract.tasks[0]?.task, record.blobs), String);
      return {
        found: `The run is ${summary.outcome}: ${whyEnded(summary, run, record)}`,
        sure: verdict ? `The last verdict: ${describeVerdict(verdict, true)}.` : "The judge gave no verdict.",
        unshown: "Whether the change is right where the judge does not look.",
        sections: theChange(diff),
      };
    }
    case "eval": {
      const [titles = [], ...rows] = ratesRows(summary);
      const interval = summary.passAtK[1]?.interval.map(percent).join(" to ");
      return {
        found: evalLine(summary),
        sure: interval
          ? `Over ${count(summary.tasks, "task")}, the 95% interval of pass@1 is ${interval}.`
          : "No run gave evidence.",
        unshown: "That another harness would do worse. That takes a comparison.",
        warnings: evalNotes(summary),
        sections: tabled("Rates", titles, summary.total > 0 ? rows : [], "In percent, over tasks, with 95% intervals."),
      };
    }
    case "compare": {
      const [found = "", ...more] = comparisonLines(summary);
      const { gain, interval, alpha, rates, reuse } = summary;
      return {
        found,
        sure: [
          `B's gain is ${points(gain)} points, within ${span(interval)}; each end holds with ${percent(1 - alpha)} confidence.`,
          ...more,
        ].join(" "),
        unshown: beyond(summary, [2]),
        warnings: [describeReuse(reuse) ?? [], ceilingWarnings("A", rates.a)].flat(),
        sections: [...facts(comparisonRows(summary)), ...gateSections(events, "compare", contract)],
      };
    }
    case "evolve":
      return ofEvolution(summary, record, contract as ContractOf<"evolve">);
    case "cohort":
      return cohortFinding(summary, record, runs, taught);
    case "label-free": {
      const [found = "", ...more] = streamLines(summary);
      const [titles = [], ...rows] = streamRows(summary);
      return {
        found,
        sure: `${more.join(" ")} These are counts, with no test.`,
        unshown: "That the last commit is better than the seed. That takes a comparison on fresh tasks.",
        warnings: ceilingWarnings("The seed", summary.totals.seed / summary.totals.judged),
        sections: [...tabled("Batches", titles, rows), ...streamSections(events)],
      };
    }
    case "matrix": {
      const { rows, cells, alpha, warnings } = summary;
      return {
        found: `In ${rows.filter(({ gain, p }) => gain > 0 && p <= alpha).length} of ${count(rows.length, "row")}, the champions beat the seed harness on held-out tasks.`,
        sure: matrixNotes(summary)[0] ?? "",
        unshown: "What another search would find: the tests are about these champions.",
        warnings,
        sections: [
          ...matrixTables(summary).flatMap(({ title, cells: [titles = [], ...own] }) => tabled(title, titles, own)),
          ...tabled(
            "Cells",
            ["cell", "finished", "promoted"],
            cells.map(({ name, finished, promoted }) => [name, finished ? "yes" : "no", promoted?.slice(0, 12) ?? "-"]),
            "Each is an experiment with a report of its own, under cells/.",
          ),
        ],
      };
    }
    case "probe": {
      const [titles = [], ...rows] = readoutRows(summary);
      const [armTitles = [], ...arms] = armRows(summary);
      return {
        found: probeLine(summary),
        sure: "The predictions were on the spine before the first run. Controls aside, one held or is wrong only if its whole 95% interval says so, and no allowance is made for their number.",
        unshown: "Anything that it did not predict, or that came by a channel which it did not name.",
        warnings: summary.arms.flatMap(({ name, role, measures }) =>
          role === "control" && summary.predictions.some(({ minus, measure }) => minus === name && measure === "green")
            ? ceilingWarnings(`The arm ${name}`, measures?.[0]?.rate ?? null)
            : [],
        ),
        sections: [
          ...tabled("Prediction ledger", titles, rows),
          ...tabled("Arms", armTitles, arms, "Each is an experiment with a report of its own, under cells/."),
          ...tabled(
            "Information channels",
            ["what can reach the agent"],
            summary.channels.map((channel) => [channel]),
          ),
        ],
      };
    }
    case "custom": {
      const [titles = [], ...rows] = harnessRows(summary);
      return {
        found: customLine(summary),
        sure: "That is the method's own word. The greens are the judge's.",
        unshown: "That one harness is better than another, unless the method tests it soundly.",
        sections: [
          ...tabled("Harnesses", titles, rows, "Each on the tasks that it ran, which may differ."),
          ...tabled("Decisions", ["name", "value"], decisionRows(summary)),
        ],
      };
    }
    case "ask":
      return {
        found: summary.answer === null ? "The agent gave no answer." : "The agent answered.",
        sure: "Nothing has checked it.",
        unshown: "That the answer is right.",
        sections: summary.said ? [{ title: "What it said", blocks: [{ kind: "code", text: summary.said }] }] : [],
      };
    case "check":
    case "mine": {
      const [found = "", ...more] = summary.method === "check" ? describeCheck(summary) : describeMining(summary);
      return {
        found,
        sure: "A sound task was red untouched and green with its reference, each time that it was judged.",
        unshown: "That the prompts say enough to solve the tasks, or that a wrong change can't pass.",
        sections: more.length > 0 ? [{ title: "Problems", blocks: [{ kind: "code", text: more.join("\n") }] }] : [],
      };
    }
  }
}

function ofEvolution(
  summary: SummaryOf<"evolve">,
  { events, blobs }: ExperimentRecord,
  contract: ContractOf<"evolve">,
): Finding {
  const diff = readOr(
    () => harnessDiff(contract.harness, { doc: summary.champion }, blobs),
    () => "",
  );
  const [found = "", ...more] = evolutionLines(summary, contract);
  const { certification, alpha, reuse } = summary;
  const bounds = certification
    ? `On ${count(certification.units, "task")} that the search never saw, its gain is within ${span(certification.interval)} points; each end holds with ${percent(1 - alpha)} confidence.`
    : "No held-out task was run.";
  return {
    found,
    sure: [bounds, ...more].join(" "),
    unshown: beyond(summary, [3, 4, 5]),
    warnings: [describeReuse(reuse) ?? [], ceilingWarnings("The seed", certification?.rates.a ?? null)].flat(),
    sections: [
      ...facts(evolutionRows(summary, contract)),
      ...theChange(diff),
      ...gateSections(events, "validation", contract),
      ...searchSections(events),
    ],
  };
}

const theChange = (diff: string | undefined): Section[] =>
  diff ? [{ title: "The change", blocks: [{ kind: "code", text: diff }] }] : [];

const facts = (rows: string[][]): Section[] =>
  rows.length > 0 ? [{ title: "Evidence", blocks: [{ kind: "facts", rows }] }] : [];

function beyond(
  { claim: { shown }, simulated }: { claim: Claim; simulated: boolean },
  levels: readonly Level[],
): string {
  const open = (simulated ? [] : levels)
    .filter((level) => !shown.includes(level))
    .map((level) => `That ${CLAIMS[level]}.`);
  return [...open, "How it does on work unlike these tasks."].join(" ");
}
