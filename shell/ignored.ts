import { posix } from "node:path";
import ignore from "ignore";
import { foldersOf, type Store, type Tree, textOf } from "./tree.js";

/**
 * Whether a path is a cache that tools write by themselves. These are never part of a patch, and are not reported as
 * dropped.
 */
export const isToolCache = (path: string): boolean =>
  /(^|\/)(__pycache__|\.pytest_cache|\.mypy_cache|\.ruff_cache|\.nyc_output|\.tap)\/|\.pyc$/.test(path);

/** Whether the tree's own .gitignore files ignore a path. A folder's path ends in a slash. */
export function ignoredBy(tree: Tree, store: Store, further: readonly string[] = []): (path: string) => boolean {
  const empty = () => ignore({ ignorecase: false, allowRelativePaths: true });
  const rules = new Map([[".", empty().add([...further])]]);
  for (const [path, entry] of tree) {
    if (posix.basename(path) !== ".gitignore") continue;
    const matcher = rules.get(posix.dirname(path)) ?? empty();
    rules.set(posix.dirname(path), matcher.add(textOf(entry, store) ?? ""));
  }
  return (path) => {
    if (isToolCache(path)) return true;
    // As in git, the nearest file that says anything about a path decides.
    for (const folder of [".", ...foldersOf(path.replace(/\/$/, ""))].reverse()) {
      const result = rules.get(folder)?.test(folder === "." ? path : path.slice(folder.length + 1));
      if (result?.ignored || result?.unignored) return result.ignored;
    }
    return false;
  };
}
