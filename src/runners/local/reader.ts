import { takeIncremental } from "../../../shell/caches/incremental.js";
import type { JudgeSetup } from "../../../shell/reading.js";
import type { SandboxDirs } from "../../../shell/sandbox-dirs.js";
import { withTaskNeeds } from "../../../shell/services.js";
import { type Changes, difference, EMPTY, overlay, type Tree } from "../../../shell/tree.js";
import type { Reading } from "../../../shell/verdict.js";
import { DEFAULT_JUDGE_TIMEOUT_S } from "../../record/contract.js";
import type { Grader } from "../../tasks/grader.js";
import { judgeRulesOf } from "../../tasks/judge-rules.js";
import { loadTask, type Task } from "../../tasks/task.js";
import type { LocalContext } from "../context.js";

export interface Reader {
  readonly grader: Grader;
  /** Has the judge read the task's workspace once, with these changes, hidden/ and `planted` laid over it. */
  read(changes: Changes, planted?: Changes): Promise<Reading>;
}

export function readerFor(context: LocalContext, task: Task): Reader {
  const { blobs, sandbox, interrupt, contract, dirPools, incrementalCaches, scratch } = context;
  const { graderOf, takeReading } = judgeRulesOf(contract);
  const grader = graderOf(task, blobs);
  const limits = { timeoutS: timeoutOf(context, task), interrupt };
  const { judge: command } = task.settings;
  if (!command) return { grader, read: (changes) => grader.read(grader.treeWith(changes), limits) };

  const setup: JudgeSetup = {
    ...grader,
    ...limits,
    sandbox: withTaskNeeds(sandbox, task.settings, "judge"),
    store: blobs,
    command,
    network: contract.sandbox.judgeNetwork ?? false,
    acquireDirs: () => dirPools.judge.acquire({ ...task, incrementalCaches }),
  };
  /** A later task, such as a story's, holds what agents have written. */
  const isUsersOwn = (tree: Tree) =>
    contract.tasks.every((each) => difference(loadTask(each.task, blobs).workspace, tree).size === 0);
  const keepCaches = (dirs: SandboxDirs) => {
    for (const [target, folder] of takeIncremental(dirs, scratch)) incrementalCaches?.set(target, folder);
  };
  return {
    grader,
    read(changes, planted = EMPTY) {
      const tree = overlay(grader.treeWith(changes), planted);
      const isFirst = incrementalCaches?.size === 0 && changes.size === 0 && isUsersOwn(tree);
      return takeReading({ ...setup, afterCommand: isFirst ? keepCaches : undefined }, tree);
    },
  };
}

export const timeoutOf = ({ contract }: LocalContext, task: Task): number =>
  contract.limits.judgeTimeoutS ?? task.settings.timeoutS ?? DEFAULT_JUDGE_TIMEOUT_S;
