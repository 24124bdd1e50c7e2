import { join } from "node:path";
import { cohortSummary } from "../methods/cohort/summary.js";
import { comparisonSummary } from "../methods/compare/summary.js";
import { customSummary } from "../methods/custom/summary.js";
import { evalSummary } from "../methods/eval/summary.js";
import { evolutionSummary } from "../methods/evolve/summary.js";
import { streamSummary } from "../methods/label-free/summary.js";
import { matrixSummary } from "../methods/matrix/summary.js";
import { probeSummary } from "../methods/probe/summary.js";
import { type ContractOf, isSimulated, modelsOf } from "./contract.js";
import { dataOf, decisionsOf, type Event } from "./events.js";
import { conductOf } from "./invocation-trees.js";
import { Ledger } from "./ledger.js";
import { RUN_PLACE } from "./places.js";
import type { ExperimentRecord } from "./record.js";
import { lastVerdictOf, runsOf } from "./runs.js";
import { unreachedIn } from "./unreached.js";

export const PATCH_FILE = "change.patch";

/** An experiment's result, folded from its events alone. This is what `--json` prints. */
export function summarise(record: ExperimentRecord) {
  const { contract, events, dir, head } = record;
  const common = {
    dir,
    head,
    ...record.ending,
    simulated: isSimulated(contract),
    sandbox: contract.sandbox.kind,
    direct: modelsOf(contract).some(({ direct }) => direct),
    spend: Ledger.of(events).total(),
    caveats: contract.caveats ?? [],
    unreached: unreachedIn(events),
    conduct: conductOf(events),
  };
  switch (contract.method) {
    case "run":
      return { method: contract.method, ...common, ...runSummary(events, dir) };
    case "eval":
      return { method: contract.method, ...common, ...evalSummary(events, contract) };
    case "ask":
      return { method: contract.method, ...common, ...askSummary(record) };
    case "label-free":
      return { method: contract.method, ...common, ...streamSummary(events, contract, dir) };
    case "check":
      return { method: contract.method, ...common, ...checkSummary(events, contract) };
    case "mine":
      return { method: contract.method, ...common, ...mineSummary(events, contract) };
    case "cohort":
      return { method: contract.method, ...common, ...cohortSummary(events, contract) };
    case "compare":
      return { method: contract.method, ...common, ...comparisonSummary(events, contract) };
    case "matrix":
      return { method: contract.method, ...common, ...matrixSummary(record, contract) };
    case "probe":
      return { method: contract.method, ...common, ...probeSummary(record, contract) };
    case "custom":
      return { method: contract.method, ...common, ...customSummary(events, contract, common.status === "complete") };
    case "evolve":
      return { method: contract.method, ...common, ...evolutionSummary(events, contract) };
  }
}

export type Summary = ReturnType<typeof summarise>;
export type SummaryOf<M extends Summary["method"]> = Extract<Summary, { method: M }>;

function runSummary(events: readonly Event[], dir: string) {
  const run = runsOf(events).get(RUN_PLACE);
  const [noTests] = decisionsOf(events, "no-tests");
  const delivery = dataOf(events, "change.delivered").at(-1);
  return {
    outcome: run?.outcome ?? noTests?.outcome ?? "interrupted",
    ...(noTests && { reason: noTests.reason }),
    attempts: run?.attempts.length ?? 0,
    evidence: (run && lastVerdictOf(run))?.evidence ?? "none",
    applied: delivery?.applied ?? false,
    files: delivery?.files ?? [],
    conflicts: delivery?.conflicts ?? [],
    problem: delivery?.problem,
    patch: delivery?.files.length ? join(dir, PATCH_FILE) : null,
    dropped: [
      ...new Map(run?.attempts.flatMap(({ worked }) => worked.dropped.map((each) => [each.path, each]))).values(),
    ],
  };
}

function askSummary({ events, blobs }: ExperimentRecord) {
  const [worked] = dataOf(events, "attempt.worked");
  if (!worked) return { judged: false, ending: null, answer: null, said: null };
  const said = blobs.isWithheld(worked.said.blob) ? "(withheld)" : blobs.text(worked.said);
  const isAnswered = worked.ending === "finished" && said.trim() !== "";
  return { judged: false, ending: worked.ending, answer: isAnswered ? said : null, said };
}

function checkSummary(events: readonly Event[], contract: ContractOf<"check">) {
  const tasks = decisionsOf(events, "soundness").map(({ task, problems, exitCodeOnly }) => ({
    task,
    sound: problems.length === 0,
    problems,
    exitCodeOnly,
  }));
  return { total: contract.tasks.length, sound: tasks.filter(({ sound }) => sound).length, tasks };
}

function mineSummary(events: readonly Event[], { suite, passedOver, existing, candidates }: ContractOf<"mine">) {
  const tried = decisionsOf(events, "candidate");
  const dropped = { ...passedOver };
  const examples: Record<string, string> = {};
  for (const { id, dropped: reason, detail } of tried) {
    if (reason) dropped[reason] = (dropped[reason] ?? 0) + 1;
    if (reason && detail) examples[reason] ??= `${id}: ${detail}`;
  }
  const tasks = tried.filter((each) => !each.dropped).map(({ id }) => id);
  return {
    suite,
    kept: tasks.length,
    total: existing + tasks.length,
    tried: tried.length,
    untried: candidates.length - tried.length,
    dropped,
    examples,
    tasks,
  };
}
