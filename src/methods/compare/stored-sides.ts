import type { Blobs } from "../../../spine/blobs.js";
import { agentNamed } from "../../agents/registry.js";
import { cliLayoutOf } from "../../harness/layouts.js";
import { ownFilesIn } from "../../harness/own-files.js";
import type { Contract, Drafted } from "../../record/contract.js";
import { dataOf } from "../../record/events.js";
import { pairedPlace, reusedRuns } from "../../record/pairs.js";
import type { ExperimentRecord } from "../../record/record.js";
import type { StoredRun } from "../../record/reused.js";
import { contractOfSide } from "../../record/sides.js";
import { loadTask, type Task } from "../../tasks/task.js";
import { EvalContract, evalPlace, trialsOf } from "../eval/contract.js";
import { asStored, limitTerms, sandboxTerms, taskTerms } from "../shared/terms.js";
import { CompareContract } from "./contract.js";

/** One harness, agent and model of a stored experiment, with the runs that it finished. */
interface StoredSide {
  readonly contract: SideContract;
  /** By task id, in the order of their trials. `from` is a run's place. */
  readonly runs: ReadonlyMap<string, (StoredRun & { from: string })[]>;
}

type SideContract = Omit<Drafted, "method"> & Pick<Contract, "judgeVersion"> & Pick<EvalContract, "authorTools">;

/** An eval has one side, a comparison has two, and any other experiment has none. */
export function sidesOf(record: ExperimentRecord): StoredSide[] {
  const ended = new Map<string, Omit<StoredRun, "task" | "trial">>(
    dataOf(record.events, "run.ended").map(({ place, outcome, last, checks = [], spend, seconds = 0 }) => [
      place,
      {
        outcome,
        last: last && { verdict: last.verdict },
        checks: checks.map(({ output: _, ...mark }) => mark),
        spend,
        seconds,
      },
    ]),
  );
  const sideAt = (
    contract: SideContract,
    trials: readonly number[],
    placeOf: (task: string, trial: number) => string,
  ) => {
    const runsOn = (task: string, length = 0) =>
      Array.from({ length }, (_, trial) => placeOf(task, trial)).flatMap((from, trial) => {
        const run = ended.get(from);
        return run ? { ...run, task, trial, from } : [];
      });
    return { contract, runs: new Map(contract.tasks.map(({ id }, index) => [id, runsOn(id, trials[index])])) };
  };

  const ofEval = EvalContract.safeParse(record.contract).data;
  if (ofEval) return [sideAt(ofEval, trialsOf(ofEval), evalPlace)];
  const compared = CompareContract.safeParse(record.contract).data;
  if (!compared) return [];
  for (const { place, ...run } of reusedRuns(compared)) ended.set(place, run);
  return (["a", "b"] as const).map((side) =>
    sideAt(
      { ...contractOfSide(compared, side), harness: side === "a" ? compared.harness : compared.challenger },
      compared.tasks.map(() => compared.trials),
      (task, trial) => pairedPlace({ stage: "compare", task, trial, side }),
    ),
  );
}

export const tasksOf = ({ tasks }: Pick<Contract, "tasks">, blobs: Blobs): Task[] =>
  tasks.map(({ task }) => loadTask(task, blobs));

/** All that one side's runs depend on, apart from their tasks. A setting that had no effect on them is left out. */
export function runTerms(contract: SideContract, blobs: Blobs): object {
  const { harness, agent, model, roles, limits, judgeVersion, sandbox, authorTools } = contract;
  const cli = contract.keepsCliFiles ? cliLayoutOf(agent?.name) : undefined;
  const hasOwnFiles = ({ workspace }: Task) => ownFilesIn(workspace, blobs, cli).files.size > 0;
  return asStored({
    harness: harness.doc.slice(0, 12),
    ownInstructions: Boolean(contract.ownInstructions) && tasksOf(contract, blobs).some(hasOwnFiles),
    keepsCliFiles: cli && true,
    agent,
    model: model && { ...model, keyVariable: undefined },
    roles,
    ...limitTerms({ ...limits, script: agentNamed(agent?.name)?.limits && limits.script }),
    judgeVersion,
    // Each task names its own system.
    sandbox: sandboxTerms({ ...sandbox, systems: undefined }),
    authorTools,
  });
}

/** A task's terms, without those that only sort it among other tasks. */
export function taskRunTerms(task: Task): object {
  const { tags: _tags, group: _group, split: _split, source: _source, ...terms } = taskTerms(task);
  return terms;
}
