import { chmodSync, constants, type Dirent, lstatSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { foldersOf } from "./tree.js";

/**
 * Visits everything under `root` that is not a folder, by its path relative to `root`. It never follows a link.
 * `enter` is asked before each folder is read.
 */
export function walk(
  root: string,
  visit: (path: string, entry: Dirent) => void,
  enter: (path: string) => boolean,
): void {
  const pending = [""];
  for (let folder = pending.pop(); folder !== undefined; folder = pending.pop()) {
    for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
      const path = folder ? `${folder}/${entry.name}` : entry.name;
      if (!entry.isDirectory()) visit(path, entry);
      else if (enter(path)) pending.push(path);
    }
  }
}

/** Restores the owner's permissions on a path, which untrusted work may have removed. False if the path is unusable. */
export function restorePermissions(path: string): boolean {
  if (Buffer.byteLength(path) > MAX_PATH_BYTES) return false;
  const stat = lstatSync(path, { throwIfNoEntry: false }); // A name that is not UTF-8 cannot be found again.
  if (!stat) return false;
  const needed = stat.isDirectory() ? 0o700 : stat.isFile() ? 0o600 : 0;
  if ((stat.mode & needed) !== needed) chmodSync(path, stat.mode | needed);
  return true;
}

/** Removes a scratch folder. Errors are ignored, as a failed clean-up must not cost a run its verdict. */
export function removeFolder(dir: string): void {
  const remove = () => rmSync(dir, { recursive: true, force: true });
  try {
    remove();
  } catch {
    try {
      restoreAllPermissions(dir);
      remove();
    } catch {}
  }
}

/** Like `removeFolder`, but throws if the path stays. A name that is not UTF-8 cannot be found again, and so stays. */
export function removeOrThrow(path: string): void {
  removeFolder(path);
  if (lstatSync(path, { throwIfNoEntry: false }) || path.includes("\ufffd")) throw new Error(`${path} stays`);
}

/** Like `removeFolder`, for a folder whose path is not used again, so that nothing need wait for it. */
export function removeInBackground(dir: string): void {
  rm(dir, { recursive: true, force: true }).catch(() => removeFolder(dir));
}

function restoreAllPermissions(dir: string): void {
  if (!restorePermissions(dir) || !lstatSync(dir).isDirectory()) return;
  const enter = (path: string) => restorePermissions(join(dir, path));
  walk(dir, () => {}, enter);
}

/** Removes the folders above a file that is gone, as far as they are empty. */
export function removeEmptyFolders(root: string, path: string): void {
  for (const folder of foldersOf(path).reverse()) {
    try {
      // Listing the folder first would make it quadratic to delete its files one by one.
      rmdirSync(join(root, folder));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") return;
    }
  }
}

/**
 * The first part of `path` that is a file or a link instead of a folder, if any. A mount or a write would follow a link
 * that a command left there.
 */
export function nonFolderIn(root: string, path: string): string | undefined {
  const steps = [...foldersOf(path), path].map((step) => join(root, step));
  return steps.find((step) => lstatSync(step, { throwIfNoEntry: false })?.isDirectory() === false);
}

/** Options for `cp` that keep links and the file times by which build tools tell what is up to date. */
export const EXACT_COPY = {
  recursive: true,
  preserveTimestamps: true,
  verbatimSymlinks: true,
  mode: constants.COPYFILE_FICLONE,
} as const;

/** Linux allows 4,096 bytes. This leaves space for one more name. */
export const MAX_PATH_BYTES = 3000;
