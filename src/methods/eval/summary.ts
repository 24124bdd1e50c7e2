import { hash } from "node:crypto";
import { scoreOf } from "../../../shell/verdict.js";
import type { Scores } from "../../experiment/method.js";
import { type Unit, unitKeyOf } from "../../record/design.js";
import { dataOf } from "../../record/events.js";
import { isEvidence, tally } from "../../record/outcome.js";
import { meanRate } from "../../record/pair-statistics.js";
import type { RecordOf } from "../../record/record.js";
import { lastVerdictOf, runsOf } from "../../record/runs.js";
import { sum } from "../../record/spend.js";
import { grouped } from "../../stats/grouped.js";
import { passAll, passAt } from "../../stats/passes.js";
import { mean, total } from "../../stats/sums.js";
import { type EvalContract, evalPlace, trialsOf } from "./contract.js";

const NO_CHANGES = hash("sha256", "[]");

/** An evaluation's result: every run, and the rates over all tasks and over those of each tag. */
export function evalSummary({ events, contract }: RecordOf<EvalContract>) {
  const states = runsOf(events);
  const trials = trialsOf(contract);
  const tasks = contract.tasks.map(({ id, tags = [], group }, index) => ({
    tags,
    unit: unitKeyOf({ id, group }),
    runs: Array.from({ length: trials[index] ?? 0 }, (_, trial) => trial).flatMap((trial) => {
      const run = states.get(evalPlace(id, trial));
      if (!run) return [];
      const verdict = lastVerdictOf(run);
      return {
        task: id,
        trial,
        outcome: run.outcome,
        attempts: run.attempts.length,
        reason: run.reason ?? verdict?.reason,
        ending: run.attempts.at(-1)?.worked.ending,
        evidence: verdict?.evidence ?? "none",
        unchanged: run.attempts.at(-1)?.worked.changes.doc === NO_CHANGES,
        dropped: run.attempts.at(-1)?.worked.dropped.length ?? 0,
        suspicions: verdict?.suspicions ?? [],
        score: scoreOf(verdict),
        subscores: verdict?.subscores,
        checks: run.ended?.checks && Object.fromEntries(run.ended.checks.map(({ name, passed }) => [name, passed])),
      };
    }),
  }));
  const runs = tasks.flatMap((task) => task.runs);
  const tagged = grouped(
    tasks.flatMap((task) => [...new Set(task.tags)].map((tag) => ({ ...task, tag }))),
    ({ tag }) => tag,
  );
  const isScored = dataOf(events, "attempt.judged").some(({ verdict }) => verdict.score !== undefined);
  const { answers } = contract;
  const idsWhere = (holds: (tallied: ReturnType<typeof tally>) => boolean) =>
    tasks.flatMap((task) => (tally(task.runs).total > 0 && holds(tally(task.runs)) ? (task.runs[0]?.task ?? []) : []));
  const overall = ratesOf(tasks, isScored);
  return {
    ...overall,
    noEvidence: runs.filter(({ outcome }) => !isEvidence(outcome)).length,
    planned: total(trials),
    tags: Object.fromEntries(
      [...tagged].sort(([a], [b]) => (a < b ? -1 : 1)).map(([tag, own]) => [tag, ratesOf(own, isScored)]),
    ),
    answers: answers && {
      unanswered: answers.unanswered,
      unmatched: answers.unmatched,
      unapplied: answers.unapplied,
      renumbered: answers.renumbered,
    },
    neverGreen: idsWhere(({ passed }) => passed === 0),
    alwaysGreen: idsWhere(({ passed, total: judged }) => passed === judged),
    redReferences: dataOf(events, "baseline.judged")
      .flatMap(({ task, tree, green }) => (tree === "reference" && green === false ? task : []))
      .sort(),
    runs,
  };
}

type Marked = Parameters<typeof tally>[0][number] & { score: number; subscores: Record<string, number> | undefined };

/** Each task counts once, as benchmarks' owners count. A group's tasks narrow an interval no more than one task does. */
function ratesOf(all: readonly { unit: string; runs: readonly Marked[] }[], isScored: boolean) {
  const tasks = all
    .map(({ unit, runs }) => ({ unit, runs: runs.filter((run) => tally([run]).total > 0), ...tally(runs) }))
    .filter(({ runs }) => runs.length > 0);
  const sizes = [...grouped(tasks, ({ unit }) => unit).values()].map(({ length }) => length);
  // Kish's effective sample size: with one large group among small ones, the mean is close to a single observation.
  const units = tasks.length ** 2 / total(sizes.map((size) => size ** 2));
  const over = (of: (task: (typeof tasks)[number]) => number) => meanRate(tasks.map(of), units);
  const most = tasks.reduce((least, task) => Math.min(least, task.total), tasks[0]?.total ?? 0);
  const ks = [...new Set([1, 2, 3, 4, 5, 10, 100, most])].filter((k) => k >= 1 && k <= most);
  const byK = (estimate: typeof passAt) =>
    Object.fromEntries(ks.map((k) => [k, over((task) => estimate(task.total, task.passed, k))]));
  const names = new Set(tasks.flatMap(({ runs }) => runs.flatMap(({ subscores = {} }) => Object.keys(subscores))));
  return {
    ...tally(tasks.flatMap(({ runs }) => runs)),
    tasks: tasks.length,
    passAtK: byK(passAt),
    passAllK: byK(passAll),
    score: isScored && units > 0 ? over(({ runs }) => mean(runs.map(({ score }) => score))) : null,
    subscores: Object.fromEntries(
      [...names].map((name) => [name, over(({ runs }) => mean(runs.map(({ subscores }) => subscores?.[name] ?? 0)))]),
    ),
  };
}

export type EvalResult = ReturnType<typeof evalSummary>;

export function evalScores({ events, contract }: RecordOf<EvalContract>, units: readonly Unit[]): Scores {
  const runs = dataOf(events, "run.ended");
  const byTask = grouped(runs, ({ task }) => task);
  const outcomes = units.map(({ tasks }) => tasks.flatMap((id) => byTask.get(id)?.map(({ outcome }) => outcome) ?? []));
  return {
    tasks: [...byTask.keys()],
    sides: [{ side: "", harness: contract.harness.doc, outcomes, spend: sum(runs.map(({ spend }) => spend)) }],
  };
}
