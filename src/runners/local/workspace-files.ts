import { matcher } from "../../../shell/guard.js";
import { overlay, resolveIn, type Store, sameEntry, type Tree } from "../../../shell/tree.js";
import { laidOut } from "../../harness/cli-files.js";
import { listedBy } from "../../harness/imports.js";
import { isInstructionFile } from "../../harness/instructions.js";
import type { CliLayout } from "../../harness/layouts.js";
import type { TaskContent } from "../../tasks/task.js";

/** A workspace as its agent gets it, with a harness's instructions and skills in place of its own. */
interface WorkspaceWithHarness {
  readonly tree: Tree;
  /** Whether a path is the harness's, so that an edit of it is dropped. */
  isFromHarness(path: string): boolean;
}

export function withHarness(
  workspace: Tree,
  task: TaskContent,
  files: Tree,
  cli: CliLayout | undefined,
  store: Store,
): WorkspaceWithHarness {
  // If the task is to edit an instruction file, --allow makes that an ordinary file.
  const allows = matcher(task.settings.allow ?? []);
  const isWritten = matcher(task.settings.write ?? []);
  const isTheWork = (path: string) =>
    allows(path) || isWritten(path) || task.solution.has(path) || task.hidden.has(path);
  const placed = laidOut(files, cli, store);
  // A document that the instructions import is added only if it differs from the task's copy, and the task is not to
  // edit it.
  const fromHarness = new Map(
    [...placed].filter(
      ([path, entry]) =>
        isInstructionFile(path) ||
        !(isTheWork(path) || sameEntry(entry, task.workspace.get(resolveIn(task.workspace, path) ?? ""))),
    ),
  );
  // In a mined task, a glob in the CLI's settings would also take in the instructions of that old commit.
  const isListed =
    cli && task.settings.base ? listedBy([...placed.keys()], overlay(workspace, placed), store, cli) : undefined;
  const isOutdated = (path: string) =>
    isListed?.(path) && task.workspace.has(path) && !placed.has(path) && !isTheWork(path);
  const ordinary = new Map([...workspace].filter(([path]) => !isInstructionFile(path) && !isOutdated(path)));
  const editable = new Map([...workspace].filter(([path]) => isInstructionFile(path) && allows(path)));
  return {
    tree: overlay(ordinary, fromHarness, editable),
    isFromHarness: (path) => (isInstructionFile(path) || fromHarness.has(path)) && !allows(path),
  };
}
