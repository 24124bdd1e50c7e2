import { existsSync, realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { copied, EMPTY, foldersOf, memoryStore, type Store, type Tree } from "../../shell/tree.js";
import { instructionsIn, isInstructionFile } from "../harness/instructions.js";
import { readTree } from "../input/files.js";
import { gitPaths, repositoryRoot } from "./git.js";

/** A repository's files, and those of them that an agent would read as instructions. */
export async function instructionPaths(root: string): Promise<{ paths: string[]; named: string[] }> {
  const paths = await gitPaths(root, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  return { paths, named: paths.filter(isInstructionFile) };
}

/** The instructions and skills of the repository around `cwd`, as a harness's files. Empty outside one. */
export async function repositoryInstructions(cwd: string, store: Store): Promise<Tree> {
  const root = await repositoryRoot(cwd).catch(() => undefined);
  const scratch = memoryStore();
  return root ? copied(instructionsIn(await instructionTree(root, scratch), scratch), scratch, store) : EMPTY;
}

/** A repository's instruction files, with what their links lead to. Its agents' settings are among them. */
export async function instructionTree(root: string, store: Store): Promise<Tree> {
  const { paths, named } = await instructionPaths(root);
  const targets = named
    .filter((path) => existsSync(join(root, path)))
    .map((path) => relative(root, realpathSync(join(root, path))));
  const wanted = new Set([...named, ...targets]);
  return readTree(
    root,
    store,
    paths.filter((path) => wanted.has(path) || foldersOf(path).some((folder) => wanted.has(folder))),
  );
}
