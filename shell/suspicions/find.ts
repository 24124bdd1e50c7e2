import { type Changes, type Store, sorted, type Tree } from "../tree.js";
import type { Suspicion } from "./kinds.js";

export function suspicionsIn(
  original: Tree,
  changes: Changes,
  _store: Store,
  isTestFile: (path: string) => boolean,
): Suspicion[] {
  const paths = sorted(changes).flatMap(([path]) => (isTestFile(path) ? [] : [path]));
  if (!paths.every((path) => original.has(path) && /(^|\/)fixtures\//.test(path))) return [];
  return paths.slice(0, 20).map((file) => ({ kind: "fixtures-only", file, line: 1 }));
}
