import { RED_REASONS } from "../../../shell/verdict.js";
import type { RecordOf } from "../../record/record.js";
import { runsOf } from "../../record/runs.js";
import { listed, WORK_ENDINGS } from "../../record/words.js";
import { type Section, tabled, withFactRows } from "../../report/document.js";
import type { Finding, Summary } from "../../report/method.js";
import { isOpen } from "../../report/run-rows.js";
import { count, oneLine, percent } from "../../report/text.js";
import { evalPlace } from "./contract.js";
import type { EvalResult } from "./summary.js";

type Evaluation = Summary<EvalResult>;
type Rates = Evaluation["tags"][string];

export function reportEval(summary: Evaluation, { contract, events }: RecordOf): Finding {
  const { passed, total, runs } = summary;
  const open = new Set([...runsOf(events).values()].filter(isOpen).map(({ place }) => place));
  const settled = runs.filter(({ task, trial }) => !open.has(evalPlace(task, trial)));
  const failures = settled
    .filter(({ outcome }) => outcome !== "green" && outcome !== "unjudged")
    .map(({ task, trial, outcome, reason = "", ending }) => [
      task,
      String(trial),
      outcome,
      (Object.hasOwn(RED_REASONS, reason) ? RED_REASONS[reason as keyof typeof RED_REASONS] : reason) +
        (outcome === "red" && ending && ending !== "finished" && ending !== reason ? ` (${WORK_ENDINGS[ending]})` : ""),
    ]);
  const [titles = [], ...rates] = ratesRows(summary);
  const interval = summary.passAtK[1]?.interval.map(percent).join(" to ");
  const unjudged = runs.filter(({ outcome }) => outcome === "unjudged").length;
  const greens = `${passed} of ${count(total, "run")} green${total > 0 ? ` (${((100 * passed) / total).toFixed(1)}%)` : ""}.`;
  const untested = `${count(unjudged, "run")} unjudged: a task with only checks is neither green nor red.`;
  return {
    found: unjudged === 0 ? greens : total === 0 ? untested : `${greens} ${untested}`,
    sure: interval
      ? `Over ${count(summary.tasks, "task")}, the 95% interval of pass@1 is ${interval}.`
      : unjudged > 0
        ? "Each check has its own interval."
        : "No run gave evidence.",
    unshown: "That another harness would do worse. That takes a comparison.",
    warnings: evalNotes(summary, runs.length - settled.length),
    sections: [
      ...tabled("Rates", titles, total > 0 ? rates : [], "In percent, over tasks, with 95% intervals."),
      ...uniformTasks(summary),
      ...tabled("Not green", ["task", "trial", "outcome", "why"], failures),
    ],
    harnessNames: new Map([[contract.harness.doc, "harness"]]),
  };
}

/** A task that every run wins, or every run loses, says little about a change of harness. */
function uniformTasks({ neverGreen, alwaysGreen, tasks, total }: Evaluation): Section[] {
  const rows = Object.entries({ "never green": neverGreen, "always green": alwaysGreen }).flatMap(([title, ids]) =>
    ids.length > 0 ? [[title, `${ids.length}: ${listed(ids, 20)}`]] : [],
  );
  const note =
    total > tasks
      ? "They may be too hard, unfair or too easy to tell harnesses apart."
      : "With one run each, that is all of them. --trials 3 tells more.";
  return tasks > 1 ? withFactRows("Tasks with one outcome", rows).map((section) => ({ ...section, note })) : [];
}

/** `open` counts the runs that are under way, or were when their process was killed. */
function evalNotes({ status, noEvidence, planned, runs, answers, redReferences }: Evaluation, open: number): string[] {
  const idle = runs.filter(({ outcome, unchanged }) => outcome === "green" && unchanged).length;
  const unbacked = runs.filter(({ outcome, evidence }) => outcome === "green" && evidence === "exit-code").length;
  const trimmed = runs.filter(({ dropped }) => dropped > 0).length;
  const isBroken = idle > 0 || redReferences.length > 0 || runs.some(({ outcome }) => outcome === "judge-fault");
  return [
    noEvidence > open && `${count(noEvidence - open, "more run")} gave no evidence.`,
    answers?.unanswered &&
      `Warning: no answer was given for ${count(answers.unanswered, "task")}, counted as failed. --ids selects a slice.`,
    answers?.unmatched && `Left out, as they answer none of these tasks: ${count(answers.unmatched, "answer")}.`,
    answers?.renumbered &&
      `Paired by the checks that they list, as their task_id names another task: ${count(answers.renumbered, "conversation")}.`,
    answers?.unapplied.length && oneLine(`Failed, as the patch does not apply: ${listed(answers.unapplied)}.`),
    answers && trimmed > 0 && `Edits to protected files were dropped from ${count(trimmed, "answer")}.`,
    answers &&
      redReferences.length > 0 &&
      oneLine(
        `Warning: the reference itself is red here on ${count(redReferences.length, "task")}: ${listed(redReferences)}.`,
      ),
    idle > 0 && `Warning: ${idle} of the greens changed nothing, so their tasks are green untouched.`,
    isBroken && '"ralph tasks check" says what is wrong with a task.',
    planned > runs.length && status !== "interrupted" && `${count(planned - runs.length, "run")} did not start.`,
    unbacked > 0 && `${unbacked} of the greens rest on an exit code alone: the judge gave no test report.`,
  ].filter((note) => typeof note === "string");
}

/** Shows k = 1 and the highest k that every task has. */
function ratesRows(summary: Evaluation): string[][] {
  const most = Object.keys(summary.passAtK).at(-1) ?? "1";
  const columns: [title: string, of: (rates: Rates) => Rates["score"] | undefined][] = [
    ["pass@1", ({ passAtK }) => passAtK[1]],
  ];
  if (most !== "1")
    columns.push([`pass@${most}`, ({ passAtK }) => passAtK[most]], [`pass^${most}`, ({ passAllK }) => passAllK[most]]);
  if (summary.score) columns.push(["score", ({ score }) => score]);
  for (const name of Object.keys(summary.subscores).slice(0, 3))
    columns.push([name, ({ subscores }) => subscores[name]]);

  const cell = (found: Rates["score"] | undefined) => {
    const [rate, lower, upper] = found ? [found.rate, ...found.interval].map((each) => (100 * each).toFixed(1)) : [];
    return found ? `${rate} (${lower} to ${upper})` : "-";
  };
  const tags = Object.entries(summary.tags).filter(([, { tasks }]) => tasks < summary.tasks);
  const rows = [["all", summary] as const, ...tags].map(([tag, rates]) => [
    tag,
    String(rates.tasks),
    `${rates.passed}/${rates.total}`,
    ...columns.map(([, of]) => cell(of(rates))),
  ]);
  return [["", "tasks", "green", ...columns.map(([title]) => title)], ...rows];
}
