import { accessSync, chmodSync, constants, lstatSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { readEntry, writeEntry } from "../../shell/checkout.js";
import { removeEmptyFolders, walk } from "../../shell/folder.js";
import { type Changes, type Entry, foldersOf, type Store, sameEntry, type Tree } from "../../shell/tree.js";

/**
 * The changed paths that on disk match neither `original` nor `changes`. `store` is used only to hash their content.
 */
export function conflictsIn(root: string, original: Tree, changes: Changes, store: Store): string[] {
  const stat = (path: string) => lstatSync(join(root, path), { throwIfNoEntry: false });
  const conflicts = ([path, wanted]: [string, Entry | null]): boolean => {
    // A link on the way would carry the write out of the repository.
    const inTheWay = foldersOf(path).find((folder) => stat(folder)?.isDirectory() === false);
    if (inTheWay) return !changes.has(inTheWay);
    if (stat(path)?.isDirectory()) {
      // The folder must end up empty. What is in it need not be in the tree: an ignored file, or a .git.
      let staysInUse = false;
      walk(
        join(root, path),
        (inner) => (staysInUse ||= changes.get(`${path}/${inner}`) !== null),
        () => !staysInUse,
      );
      return wanted !== null && staysInUse;
    }
    const found = readEntry(join(root, path), store);
    return !sameEntry(found, original.get(path)) && !sameEntry(found, wanted);
  };
  return [...changes].filter(conflicts).map(([path]) => path);
}

/**
 * Writes conflict-free changes to a repository. On failure it writes nothing and returns the reason: what can fail,
 * such as a full disk or a read-only folder, does so before the first file is replaced. It is idempotent.
 */
export function applyChanges(root: string, changes: Changes, store: Store): string | undefined {
  const stat = (path: string) => lstatSync(join(root, path), { throwIfNoEntry: false });
  const nearestFolder = (path: string) => {
    const folders = ["", ...foldersOf(path)];
    const missing = folders.findIndex((folder) => !stat(folder)?.isDirectory());
    return { folder: join(root, folders.at(missing === -1 ? -1 : missing - 1) ?? ""), isParent: missing === -1 };
  };
  const staged = new Map<string, string>();
  try {
    for (const [path, entry] of changes) {
      const { folder, isParent } = nearestFolder(path);
      accessSync(folder, constants.W_OK);
      if (!entry) continue;
      const before = isParent ? stat(path) : undefined;
      const incoming = join(folder, `.ralph-incoming-${process.pid}-${staged.size}`);
      staged.set(path, incoming);
      writeEntry(incoming, entry, store);
      const readWrite = (before?.mode ?? 0) & 0o666;
      if (before?.isFile() && "file" in entry)
        chmodSync(incoming, entry.executable ? readWrite | ((readWrite & 0o444) >> 2) : readWrite);
    }
  } catch (error) {
    for (const incoming of staged.values()) rmSync(incoming, { force: true });
    return (error as Error).message;
  }

  for (const [path, entry] of changes) {
    if (entry || !nearestFolder(path).isParent || stat(path)?.isDirectory()) continue;
    rmSync(join(root, path), { force: true });
    removeEmptyFolders(root, path);
  }
  for (const [path, incoming] of staged) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    if (stat(path)?.isDirectory()) rmSync(join(root, path), { recursive: true }); // Only empty folders are left in it.
    renameSync(incoming, join(root, path));
  }
  return undefined;
}
