import { basename } from "node:path";
import { oneshotAgent } from "../../agents/oneshot/agent.js";
import type { ExperimentDraft } from "../../experiment/draft.js";
import { freeze } from "../../experiment/freeze.js";
import type { Settings } from "../../experiment/settings.js";
import { NO_HARNESS } from "../../harness/harness.js";
import type { Contract } from "../../record/contract.js";
import type { Slice } from "../../tasks/slice.js";
import { unitsOf } from "../../tasks/splits.js";
import { locateSuite, readSuite, suiteRoot } from "../../tasks/suite.js";
import type { TaskContent } from "../../tasks/task.js";
import type { EvalContract } from "./contract.js";
import { TOOL_AUTHOR_NEEDS } from "./tool-author.js";

interface EvalRequest {
  readonly suite: string;
  readonly slice: Slice;
  readonly trials: number;
  /** The file of answers that were made elsewhere. */
  readonly answers: string | undefined;
  readonly authorTools?: boolean | undefined;
}

export function draftEval(
  { suite, slice, trials, answers: file, authorTools }: EvalRequest,
  settings: Settings,
): ExperimentDraft<EvalContract> {
  const source = locateSuite(suite);
  const name = `eval-${basename(source)}`;
  return {
    name,
    async build(context) {
      const tasks = [...readSuite(source, context.blobs, slice)];

      const draft = { name, settings, attempts: 1, source, tasks, onlyReports: true };
      if (file === undefined) {
        const common = await freeze(
          { ...draft, agent: oneshotAgent, usesRepository: true, ...(authorTools && TOOL_AUTHOR_NEEDS) },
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

/**
 * Puts a task and its copies in one group, as they are not independent. This is frozen in the contract, since a
 * redacted copy has no task content to compare.
 */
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
