import { realpathSync } from "node:fs";
import { join } from "node:path";
import { isRoot } from "../../../shell/root.js";
import { InputError } from "../../input/error.js";
import { isFolder } from "../../input/files.js";
import type { ImportContext } from "./format.js";

export const NO_ROOT = { skipped: "--root has no root file system named after it" };

/**
 * The root file system for a task. --root names one for all tasks, or a folder of them named after the tasks. Undefined
 * without --root, and null if this task has none.
 */
export function rootFor(id: string, { flags: { root } }: ImportContext): string | undefined | null {
  if (!root) return undefined;
  if (!isFolder(root)) throw new InputError(`--root: expected a folder, but there is none at ${root}.`);
  const found = [root, join(root, id)].find(isRoot);
  return found ? realpathSync(found) : null;
}

/** A folder of a root file system, unless a link on the way to it would lead to this machine's. */
export function folderIn(root: string, path: string): string | undefined {
  const folder = join(root, path);
  return isFolder(folder) && realpathSync(folder).startsWith(`${root}/`) ? realpathSync(folder) : undefined;
}
