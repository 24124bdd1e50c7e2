import { resolve } from "node:path";
import type { KernelMethod } from "../../experiment/method.js";
import { readVerified } from "../../experiment/stored.js";
import { InputError } from "../../input/error.js";
import { taskLoader } from "../../lab/open-lab.js";
import { pairedUnitOf } from "../../lab/pairs.js";
import { isCheckMetric, isInMetric } from "../../record/checks.js";
import { isSimulated } from "../../record/contract.js";
import { hasTooManyMissing } from "../../record/design.js";
import { compareByGaffke } from "../../record/gaffke-comparison.js";
import { bestCase, worstCase } from "../../record/pair-statistics.js";
import { measurePairs, pairedPlace } from "../../record/pairs.js";
import { NOTHING } from "../../record/spend.js";
import { total } from "../../stats/sums.js";
import { unitsOf } from "../../tasks/splits.js";
import { EvalContract } from "../eval/contract.js";
import { changesIn } from "../shared/terms.js";
import { type TestSettings, testOf } from "../shared/test-settings.js";
import { matchTasks } from "./matching-tasks.js";
import { sideFacts, sideNames } from "./side-names.js";
import { runTerms, sidesOf, taskRunTerms, tasksOf } from "./stored-sides.js";
import { leanOf } from "./summary.js";

/** Compares two finished evals on the tasks and trials that both have. Nothing is run. */
export function compareEvals(
  dirs: readonly [string, string],
  settings: TestSettings,
  methods: readonly KernelMethod[],
) {
  const a = readEval(dirs[0], methods);
  const b = readEval(dirs[1], methods);
  if (a.head === b.head) throw new InputError(`${a.dir} and ${b.dir} are the same eval. Name two.`);
  const { pairs: tasks, unmatched } = matchTasks(a.tasks, b.tasks);
  const runPairs = new Map(
    tasks.map((task) => {
      const ofB = b.runs.get(task.b.id) ?? [];
      return [
        task.a.id,
        (a.runs.get(task.a.id) ?? []).flatMap((run, trial) => (ofB[trial] ? { a: run, b: ofB[trial] } : [])),
      ];
    }),
  );
  // Tasks that either eval puts in a group are not independent.
  const inGroups = tasks.map((task) => ({
    ...task.a,
    settings: { ...task.a.settings, group: task.a.settings.group ?? task.b.settings.group },
  }));
  const test = testOf(settings, "exact");
  const { alpha, margin, metric } = test;
  for (const { dir, checks } of [a, b])
    if (isCheckMetric(metric) && !checks.some(({ name }) => isInMetric(name, metric)))
      throw new InputError(`--metric ${metric}: expected green, score or a check that ${dir} has made.`);
  const taskNamed = taskLoader(a.contract, a.blobs);
  const units = unitsOf(inGroups, 0)
    .map(({ name, tasks: ids }) =>
      pairedUnitOf(
        { stage: "compare", test, taskNamed },
        name,
        ids
          .flatMap((id) => runPairs.get(id) ?? [])
          .map((pair) => ({ task: pair.a.task, trial: pair.a.trial, ...pair })),
      ),
    )
    .filter(({ pairs }) => pairs.length > 0);
  if (units.length === 0)
    throw new InputError(
      `${a.dir} and ${b.dir} have no task in common. Tasks are matched by their prompt, files and judge.`,
    );

  const placed = [...runPairs.values()].flat().flatMap((pair) =>
    (["a", "b"] as const).map((side) => ({
      ...pair[side],
      place: pairedPlace({ ...pair.a, stage: "compare", side }),
    })),
  );
  const measured = measurePairs(units, placed, test);
  const tested = compareByGaffke(
    units.map((unit) => worstCase(unit).x),
    units.map((unit) => bestCase(unit).x),
    alpha,
  );
  const lacksEvidence = hasTooManyMissing(measured, test);
  const isEquivalent = tested.decision === "inconclusive" && tested.interval.every((end) => Math.abs(end) < margin);
  const decision = lacksEvidence ? "inconclusive" : isEquivalent ? "equivalent" : tested.decision;
  const names = sideNames({ ...a.contract, harness: a.harnessName }, { ...b.contract, harness: b.harnessName });
  const factsOf = ({ dir, head, contract }: typeof a, label = dir) => ({
    label,
    dir,
    head,
    harness: contract.harness.doc,
    ...sideFacts(contract),
  });
  const runsOnMatched = total(
    tasks.map((task) => (a.runs.get(task.a.id)?.length ?? 0) + (b.runs.get(task.b.id)?.length ?? 0)),
  );
  return {
    ...tested,
    decision,
    ...measured,
    lean: decision === "inconclusive" && !lacksEvidence ? leanOf(measured.gain, margin) : null,
    lacksEvidence,
    alpha,
    margin,
    runsUsed: placed.length,
    /** The trials of a matched task that only one eval has. */
    unpairedRuns: runsOnMatched - placed.length,
    a: factsOf(a, names?.a),
    b: factsOf(b, names?.b),
    differences: [
      ...changesIn(a.terms, b.terms, []),
      ...tasks.flatMap((task) => changesIn(taskRunTerms(task.a), taskRunTerms(task.b), ["tasks", task.a.id])),
    ],
    unmatched,
    simulated: isSimulated(a.contract) || isSimulated(b.contract),
    spend: NOTHING,
  } as const;
}

export type EvalsResult = ReturnType<typeof compareEvals>;

function readEval(dir: string, methods: readonly KernelMethod[]) {
  const record = readVerified(resolve(dir), methods);
  const { contract, blobs, head, ending } = record;
  const [side] = sidesOf(record);
  if (!side || !EvalContract.safeParse(contract).success)
    throw new InputError(
      `${dir}: expected an eval, but its method is "${contract.method}". To run two harnesses, add --tasks SUITE.`,
    );
  if (ending.status !== "complete")
    throw new InputError(
      `${dir}: this eval is not finished (${ending.status}). Finish it with "spine replay ${dir} --resume".`,
    );
  const harnessName = `harness ${contract.harness.doc.slice(0, 8)}`;
  return {
    ...side,
    dir,
    head,
    blobs,
    checks: contract.checks?.list ?? [],
    harnessName,
    tasks: tasksOf(contract, blobs),
    terms: runTerms(side.contract, blobs),
  };
}
