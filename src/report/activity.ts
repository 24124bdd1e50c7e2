import { overlay } from "../../shell/tree.js";
import type { DocRef } from "../../spine/blobs.js";
import { agentNamed } from "../agents/registry.js";
import { loadHarness } from "../harness/harness.js";
import { cliLayoutOf } from "../harness/layouts.js";
import { ownFilesIn } from "../harness/own-files.js";
import { type ActivityOptions, activityReader } from "../record/activity/run-activity.js";
import { totalActivity } from "../record/activity/totals.js";
import { PairedUnit } from "../record/decisions.js";
import { idsOf } from "../record/design.js";
import type { ExperimentRecord } from "../record/record.js";
import { type RunState, spendOf, taskFinder } from "../record/runs.js";
import { grouped } from "../stats/grouped.js";
import { naturally } from "../stats/natural-order.js";
import { BLANK_TASK, loadTask } from "../tasks/task.js";
import type { ReportedActivity } from "./document.js";
import type { Experiment } from "./experiments.js";

/** With more harnesses than this, their runs are pooled. */
const MAX_GROUPS = 4;

/** What the agents with tools did, for each group of runs that `nameOf` names. Runs on held-out tasks are not read. */
export function activityIn(
  experiments: readonly Experiment[],
  nameOf: (run: RunState) => string,
  wholeHarness: DocRef | undefined,
): ReportedActivity | null {
  let heldOutRuns = 0;
  const read = experiments.filter(usesTools).flatMap((experiment) => {
    const { record, events } = experiment;
    const runs = experiment.runs.filter((run) => run.task !== "" && run.attempts.length > 0 && spendOf(run).calls > 0);
    const heldOut = heldOutTasks(experiment);
    const shown = runs.filter(({ task }) => !heldOut.has(task));
    heldOutRuns += runs.length - shown.length;
    const { blobs, contract } = record;
    const activityOf = activityReader({ events, blobs, contract }, optionsFor(record, wholeHarness));
    return shown.map((run) => ({ name: nameOf(run), activity: activityOf(run) }));
  });
  if (read.length === 0) return null;
  const named = [...grouped(read, ({ name }) => name)].sort(([a], [b]) => naturally(a, b));
  const groups = named.length > MAX_GROUPS ? [["all", read] as const] : named;
  return {
    groups: groups.map(([name, own]) => ({ name, ...totalActivity(own.map(({ activity }) => activity)) })),
    heldOutRuns,
  };
}

/** Whether the agent of either side has tools. In direct mode no request passes the gateway, so none is on record. */
const usesTools = ({ record: { contract } }: Experiment): boolean =>
  [contract, contract.sideB].some((side) => agentNamed(side?.agent?.name)?.needs.toolCalls && !side?.model?.direct);

/** Every stage of paired runs but a plain comparison is on validation or scorecard tasks. */
const TEST_STAGES = new Set<string>(PairedUnit.shape.stage.exclude(["compare"]).options);

function heldOutTasks({ record: { contract }, runs, prefix }: Experiment): Set<string> {
  const { validation = [], scorecard = [] } = contract.holdout?.splits ?? {};
  const isTest = (place: string) => TEST_STAGES.has(place.split("/", 1)[0] ?? "");
  const tested = runs.filter(({ place }) => isTest(place.slice(prefix.length)));
  return new Set([...idsOf([...validation, ...scorecard]), ...tested.map(({ task }) => task)]);
}

function optionsFor({ contract, blobs }: ExperimentRecord, wholeHarness: DocRef | undefined): ActivityOptions {
  const refOf = taskFinder(contract);
  const taskAt = (ref: DocRef | undefined) => (ref ? loadTask(ref, blobs) : BLANK_TASK);
  const roots = new Map<DocRef | undefined, string>();
  const cli = contract.keepsCliFiles ? cliLayoutOf(contract.agent?.name) : undefined;
  return {
    rootOf(run) {
      const ref = refOf(run);
      const root = roots.get(ref) ?? taskAt(ref).mountPoint;
      roots.set(ref, root);
      return root;
    },
    harnessOf(run, worked) {
      const ref = wholeHarness ?? worked.harness;
      const task = contract.ownInstructions ? refOf(run) : undefined;
      const load = () => {
        const harness = loadHarness(ref, blobs);
        return { ...harness, files: overlay(ownFilesIn(taskAt(task).workspace, blobs, cli).files, harness.files) };
      };
      return { key: `${ref.doc} ${task?.doc}`, load };
    },
  };
}
