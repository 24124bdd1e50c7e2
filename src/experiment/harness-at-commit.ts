import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, posix, relative, resolve } from "node:path";
import { Checkout } from "../../shell/checkout.js";
import { removeFolder } from "../../shell/folder.js";
import { copied, foldersOf, memoryStore, resolveIn, type Store, type Tree } from "../../shell/tree.js";
import { readHarness } from "../harness/folder.js";
import { bundledHarness } from "../harness/guests.js";
import { type Harness, NO_HARNESS } from "../harness/harness.js";
import type { CliLayout } from "../harness/layouts.js";
import { ownFilesIn } from "../harness/own-files.js";
import { InputError } from "../input/error.js";
import type { Origin } from "../record/design.js";
import { repositoryRoot } from "../tasks/git.js";
import { commitNamed, History } from "../tasks/mining/history.js";
import { withImports } from "../tasks/own-instructions.js";
import type { DraftContext } from "./draft.js";
import { exampleNamed } from "./settings.js";

/** REF is the repository's instructions at that commit, and REF:PATH a harness's file or folder in it. */
export async function ofCommit(
  name: string,
  from: string,
  { dir, blobs }: DraftContext,
  cli: CliLayout | undefined,
): Promise<{ harness: Harness; origin: Origin }> {
  const [, ref = "", inner = ""] = /^([^:]*):?(.*)$/s.exec(name) ?? [];
  const root = await repositoryRoot(from).catch(() => undefined);
  const commit = root && (await commitNamed(root, ref));
  // It has no path on record, so that a champion is never written back into the package.
  const ours = exampleNamed(name, from) ?? bundledHarness(resolve(from, name));
  if (!commit && ours) return { harness: readHarness(ours, blobs), origin: { kind: "bundled", label: name } };
  if (!root || !commit)
    throw new InputError(`${name}: there is no such file, folder or commit. ${WAYS_TO_NAME_A_HARNESS}`);
  const path = posix
    .join(/^\.\.?(\/|$)/.test(inner) ? relative(root, resolve(from)) : "", inner)
    .replace(/^\.\/?$|\/$/, "");
  const scratch = memoryStore();
  const history = new History(root, scratch, []);
  const readWanted = (isWanted: (path: string) => boolean) => withTargets(history, commit, isWanted);
  const tree = await (path ? readWanted(within([path])) : withImports(scratch, cli, readWanted));
  const origin = { kind: "git", label: `${name} (${commit.slice(0, 8)})` } as const;
  if (!path)
    return { harness: { ...NO_HARNESS, files: copied(ownFilesIn(tree, scratch, cli).files, scratch, blobs) }, origin };
  if (tree.size === 0) throw new InputError(`${name}: the commit ${commit.slice(0, 8)} has no ${path}.`);
  return {
    harness: checkedOut(tree, path, ref, scratch, blobs),
    origin: { ...origin, path: relative(dir, join(root, path)) },
  };
}

function checkedOut(tree: Tree, path: string, ref: string, from: Store, to: Store): Harness {
  const folder = mkdtempSync(join(tmpdir(), "ralph-ref-"));
  try {
    new Checkout(folder, from).setTree(tree);
    return readHarness(join(folder, path), to);
  } catch (error) {
    throw error instanceof InputError ? new InputError(error.message.replaceAll(`${folder}/`, `${ref}:`)) : error;
  } finally {
    removeFolder(folder);
  }
}

const within = (roots: readonly string[]) => (path: string) =>
  [path, ...foldersOf(path)].some((each) => roots.includes(each));

/** The wanted files of a commit, with what their links lead to. A link that leaves the commit is left out. */
async function withTargets(history: History, commit: string, wanted: (path: string) => boolean): Promise<Tree> {
  for (let targets: string[] = []; ; ) {
    const tree = await history.treeAt(commit, (path) => wanted(path) || within(targets)(path));
    if (!tree)
      throw new InputError(`${basename(history.root)}: the harness in the commit ${commit.slice(0, 8)} is too large.`);
    const links = [...tree].flatMap(([path, entry]) =>
      "link" in entry ? [posix.join(posix.dirname(path), entry.link, ".")] : [],
    );
    if (links.length === targets.length)
      return new Map([...tree].filter(([path]) => resolveIn(tree, path) !== undefined));
    targets = links;
  }
}

export const WAYS_TO_NAME_A_HARNESS =
  "Give a folder, an AGENTS.md, a harness.json, a layers.js, a git ref, REF:PATH, none, a bundled harness such as starter-layers, or the folder of an evolution.";
