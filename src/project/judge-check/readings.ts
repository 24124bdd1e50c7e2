import { stripVTControlCharacters } from "node:util";
import { asUser } from "../../../shell/as-user.js";
import { removeFolder } from "../../../shell/folder.js";
import { takeReading } from "../../../shell/reading.js";
import { SandboxDirsPool } from "../../../shell/sandbox-dirs.js";
import { EMPTY } from "../../../shell/tree.js";
import type { Reading } from "../../../shell/verdict.js";
import type { Settings } from "../../experiment/settings.js";
import { InputError } from "../../input/error.js";
import type { Lab } from "../../lab/lab.js";
import { draftRun, type Goal } from "../../methods/run/draft.js";
import { DEFAULT_JUDGE_TIMEOUT_S } from "../../record/contract.js";
import { newScratch } from "../../runners/local/scratch.js";
import { graderOf } from "../../tasks/grader.js";
import { loadTask, type Task } from "../../tasks/task.js";
import { runThrowaway } from "../throwaway.js";

/** The judge of the user's tree, as `ralph run` would start it. */
export interface JudgeTrial {
  readonly goal: Goal;
  readonly settings: Settings;
  readonly interrupt: AbortSignal;
}

/** A reading with its output as text, which stays usable after its temporary experiment is removed. */
export type Observed = Reading & { readonly text: string };

export const readInSandbox = (trial: JudgeTrial): Promise<Observed> =>
  observe(trial, (task, lab) => lab.read({ task, changes: EMPTY }));

/**
 * Runs the judge outside the sandbox, on a copy of the repository plus `extras`, with the user's variables, home and
 * network.
 */
export function readOutside(trial: JudgeTrial, extras: readonly string[], variables: Record<string, string>) {
  return observe(trial, async (task, { blobs }) => {
    const scratch = newScratch();
    try {
      const setup = {
        ...graderOf(task, blobs),
        sandbox: await asUser(extras, { ...variables, ...task.settings.env }),
        store: blobs,
        command: task.settings.judge ?? "",
        timeoutS: trial.settings.judgeTimeout ?? DEFAULT_JUDGE_TIMEOUT_S,
        network: true,
        interrupt: trial.interrupt,
        acquireDirs: () => new SandboxDirsPool(scratch, blobs).acquire(task),
      };
      return await takeReading(setup, task.workspace);
    } finally {
      removeFolder(scratch);
    }
  });
}

async function observe(
  { goal, settings, interrupt }: JudgeTrial,
  read: (task: Task, lab: Lab) => Promise<Reading>,
): Promise<Observed> {
  let observed: Observed | undefined;
  const { reason } = await runThrowaway(await draftRun(goal, settings), interrupt, async ({ tasks }, lab) => {
    for (const { task } of tasks) {
      const reading = await read(loadTask(task, lab.blobs), lab);
      observed = { ...reading, text: stripVTControlCharacters(lab.blobs.text(reading.output)) };
    }
  });
  if (reason || !observed) throw new InputError(reason ?? "The judge was not run.");
  return observed;
}
