import { existsSync, realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { copied, EMPTY, foldersOf, memoryStore, type Store, type Tree } from "../../shell/tree.js";
import { isInstructionFile } from "../harness/instructions.js";
import type { CliLayout } from "../harness/layouts.js";
import { neededBeside, ownFilesIn } from "../harness/own-files.js";
import { readTree } from "../input/files.js";
import { gitPaths, repositoryRoot } from "./git.js";

/** A repository's files, and those of them that an agent would read as instructions. */
export async function instructionPaths(root: string): Promise<{ paths: string[]; named: string[] }> {
  const paths = await gitPaths(root, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  return { paths, named: paths.filter(isInstructionFile) };
}

/** The instructions and skills of the repository around `cwd`, as a harness's files. Empty outside one. */
export async function repositoryInstructions(cwd: string, store: Store, cli: CliLayout | undefined): Promise<Tree> {
  const root = await repositoryRoot(cwd).catch(() => undefined);
  if (!root) return EMPTY;
  const scratch = memoryStore();
  return copied(ownFilesIn(await instructionTree(root, scratch, cli), scratch, cli).files, scratch, store);
}

/** A repository's instruction files, with what they import and what their links lead to. Its agents' settings are among them. */
export async function instructionTree(root: string, store: Store, cli: CliLayout | undefined): Promise<Tree> {
  const { paths } = await instructionPaths(root);
  return withImports(store, cli, async (isWanted) => {
    const named = paths.filter(isWanted);
    const targets = named
      .filter((path) => existsSync(join(root, path)))
      .map((path) => relative(root, realpathSync(join(root, path))));
    const wanted = new Set([...named, ...targets]);
    return readTree(
      root,
      store,
      paths.filter((path) => wanted.has(path) || foldersOf(path).some((folder) => wanted.has(folder))),
    );
  });
}

/** Reads instruction files, then what those take in, and so on until there is no more. */
export async function withImports(
  store: Store,
  cli: CliLayout | undefined,
  read: (isWanted: (path: string) => boolean) => Promise<Tree>,
): Promise<Tree> {
  let tree = await read(isInstructionFile);
  for (let known = 0; cli && tree.size > known; ) {
    known = tree.size;
    tree = await read(neededBeside(tree, store, cli));
  }
  return tree;
}
