import { basename } from "node:path";
import { oneshotAgent } from "../../agents/oneshot/agent.js";
import type { ExperimentDraft } from "../../experiment/experiment.js";
import { freeze } from "../../experiment/freeze.js";
import type { Settings } from "../../experiment/settings.js";
import { loadHarness, NO_HARNESS } from "../../harness/harness.js";
import type { Method } from "../../lab/lab.js";
import { loadChanges } from "../../record/changes.js";
import { type Contract, type ContractOf, Given, trialsOf } from "../../record/contract.js";
import { tally } from "../../record/outcome.js";
import { evalPlace } from "../../record/places.js";
import type { Slice } from "../../tasks/slice.js";
import { unitsOf } from "../../tasks/splits.js";
import { locateSuite, readSuite, suiteRoot } from "../../tasks/suite.js";
import { loadTask, type TaskContent } from "../../tasks/task.js";
import { CHOOSING, withChosenTools } from "./tool-author.js";

/** One harness over a suite, or answers that were made elsewhere. Every task has its first trial before any has its second. */
export const evaluate: Method<ContractOf<"eval">> = async (contract, lab) => {
  const { blobs } = lab;
  const harness = loadHarness(contract.harness, blobs);
  const counts = trialsOf(contract);
  const given = contract.answers && blobs.getDoc(contract.answers.given, Given);
  const trials = contract.tasks.flatMap(({ task: ref }, index) => {
    const task = loadTask(ref, blobs);
    return Array.from({ length: counts[index] ?? 0 }, (_, trial) => ({ task, trial, own: given?.[index]?.[trial] }));
  });
  const runs = await lab.wave(
    trials.sort((a, b) => a.trial - b.trial),
    async ({ task, trial, own }) => {
      const here = lab.at(evalPlace(task.id, trial));
      const answer = own && { said: blobs.text(own.said), changes: own.changes && loadChanges(own.changes, blobs) };
      return here.run(contract.authorTools ? await withChosenTools(here, harness, task) : harness, task, { answer });
    },
  );
  await lab.at("eval").decide({ kind: "score", ...tally(runs), spend: lab.spent() });
};

interface Evaluating {
  readonly suite: string;
  readonly slice: Slice;
  readonly trials: number;
  /** A file of them. */
  readonly answers: string | undefined;
  readonly authorTools?: boolean | undefined;
}

export function draftEval(
  { suite, slice, trials, answers: file, authorTools }: Evaluating,
  settings: Settings,
): ExperimentDraft {
  const source = locateSuite(suite);
  const name = `eval-${basename(source)}`;
  return {
    name,
    async draw(context) {
      const tasks = [...readSuite(source, context.blobs, slice)];

      const draft = { name, settings, attempts: 1, source, tasks };
      if (file === undefined) {
        const common = await freeze(
          { ...draft, agent: oneshotAgent, usesRepository: true, ...(authorTools && CHOOSING) },
          context,
        );
        return {
          method: "eval",
          ...common,
          tasks: withCopiesJoined(common.tasks, tasks),
          trials,
          ...(authorTools && { authorTools }),
        };
      }
      const { readAnswers } = await import("../../tasks/answers.js");
      const answers = await readAnswers(file, suiteRoot(source), tasks, context.blobs);
      const common = await freeze(
        { ...draft, settings: { ...settings, attempts: 1 }, agent: null, harness: NO_HARNESS },
        context,
      );
      return { method: "eval", ...common, tasks: withCopiesJoined(common.tasks, tasks), trials: 1, answers };
    },
  };
}

/** A task and its copies are one draw. They get a group in the contract, as a redacted copy has no task left to compare. */
function withCopiesJoined(frozen: Contract["tasks"], contents: readonly TaskContent[]): Contract["tasks"] {
  const declared = new Map(frozen.map(({ id, group }) => [id, group]));
  const groups = new Map(
    unitsOf(contents, 0).flatMap(({ name, tasks }) => {
      const [group = tasks.length > 1 ? `${name} and its copies` : undefined] = tasks.flatMap(
        (id) => declared.get(id) ?? [],
      );
      return tasks.map((id) => [id, group] as const);
    }),
  );
  return frozen.map((task) => ({ ...task, group: groups.get(task.id) }));
}
