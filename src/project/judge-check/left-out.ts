import { join } from "node:path";
import { isToolCache } from "../../../shell/ignored.js";
import { runTrusted } from "../../../shell/process.js";
import { isExperiment } from "../../experiment/folder.js";
import { isFolder } from "../../input/files.js";
import { secretKeys } from "../../models/credentials.js";
import { total } from "../../stats/sums.js";
import { repositoryRoot } from "../../tasks/git.js";
import { listWorkingTree } from "../../tasks/working-tree.js";
import type { JudgeTrial } from "./readings.js";

/** What the user's own run of the judge has, and the sandbox has not. */
export interface LeftOut {
  readonly root: string;
  /** What to copy for a run outside. Undefined if the dependencies alone are too large. */
  readonly extras: readonly string[] | undefined;
  /** Ignored and withheld files that are small enough to try in the sandbox. A folder's path ends in a slash. */
  readonly files: readonly string[];
  /** Without providers' keys, which a test could spend. */
  readonly variables: Record<string, string>;
}

export const MAX_COPIED_GB = 4;
const MAX_TRIED_KB = 200 * 1024;

export async function findLeftOut({ goal }: JudgeTrial, keyVariable: string | undefined): Promise<LeftOut> {
  const root = await repositoryRoot(goal.folder);
  const keys = secretKeys([{ keyVariable: keyVariable ?? null }]);
  const { dependencies, withheld, ignored } = await listWorkingTree(root, goal.include, keys);
  const isOurs = (path: string) => /(^|\/)\.ralph\//.test(path) || isExperiment(join(root, path));
  const files = [...ignored, ...withheld].filter((path) => !isToolCache(path) && !isOurs(path));
  // The .git of a linked worktree is a file, through which git would write to the real one.
  const history = isFolder(join(root, ".git")) ? [".git"] : [];
  const dependencyPaths = dependencies.map(({ path }) => path);
  const sizeOf = await sizesIn(root, [...dependencyPaths, ...files, ...history]);

  let left = MAX_COPIED_GB * 1024 * 1024 - total(dependencyPaths.map(sizeOf));
  const extras = left < 0 ? undefined : [...dependencyPaths];
  for (const path of [...files, ...history].sort((a, b) => sizeOf(a) - sizeOf(b))) {
    left -= sizeOf(path);
    if (left >= 0) extras?.push(bare(path));
  }
  const variables = Object.entries(process.env).flatMap(([name, value = ""]) =>
    keys.includes(value.trim()) ? [] : [[name, value]],
  );
  return {
    root,
    extras,
    files: files.filter((path) => sizeOf(path) <= MAX_TRIED_KB),
    variables: Object.fromEntries(variables),
  };
}

const bare = (path: string): string => path.replace(/\/$/, "");

/** In kilobytes. */
async function sizesIn(root: string, paths: readonly string[]): Promise<(path: string) => number> {
  const input = paths.map((path) => `./${bare(path)}\0`).join("");
  const lines = input ? String((await runTrusted(["xargs", "-0", "du", "-sk"], root, {}, input)).stdout) : "";
  const sizes = new Map([...lines.matchAll(/^(\d+)\t\.\/(.*)$/gm)].map(([, size, path]) => [path, Number(size)]));
  return (path) => sizes.get(bare(path)) ?? 0;
}
