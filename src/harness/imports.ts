import { posix } from "node:path";
import { matcher } from "../../shell/guard.js";
import { foldersOf, isTreePath, resolveIn, type Store, type Tree, textOf } from "../../shell/tree.js";
import { keptOf } from "./cli-files.js";
import { keysKeptIn, namedInSettings } from "./cli-settings.js";
import { bodyOf } from "./front-matter.js";
import { isInstructionFile, plainText } from "./instructions.js";
import type { CliLayout } from "./layouts.js";

/** Only documents can be imported into a harness by instructions and settings. Code belongs to the task. */

const DOCUMENT = /\.(md|mdx|mdc|markdown|rst|adoc)$/i;
/** In an agent's own folders, these hold settings, plugins and keys. */
const CONFIGURATION = /\.(jsonc?|toml|[cm]?[jt]s)$|(^|\/)\.[^/]*$/;
/** Claude Code follows no longer chain of imports. */
const MAX_HOPS = 5;

export const isImportable = (path: string): boolean =>
  DOCUMENT.test(path) || (isInstructionFile(path) && !CONFIGURATION.test(path));

export const isPrompt = (path: string): boolean => DOCUMENT.test(path) || path.endsWith(".txt");

export const textAt = (tree: Tree, path: string, store: Store): string =>
  plainText(textOf(tree.get(resolveIn(tree, path) ?? ""), store) ?? "");

/** The paths that these files import with `@path`, directly or indirectly. Some may not exist. */
export function importedBy(files: readonly string[], tree: Tree, store: Store): Set<string> {
  const found = new Set<string>();
  for (let hops = 0, next = files; hops < MAX_HOPS; hops++) {
    next = next
      .flatMap((file) => importsIn(file, textAt(tree, file, store)))
      .filter(isImportable)
      .filter((path) => isTreePath(path) && !found.has(path) && found.add(path));
  }
  return found;
}

function importsIn(file: string, text: string): string[] {
  const prose = bodyOf(text).replaceAll(/^ *(```|~~~)[\s\S]*?^ *\1|`[^`\n]*`|<!--[\s\S]*?-->/gm, " ");
  return [...prose.matchAll(/(?<=^|[\s*_[])@((?:\\ |[^\s#*\]])+)/g)]
    .map(([, name = ""]) => name.replaceAll("\\ ", " ").replace(/[.,;:!?)_]+$/, ""))
    .filter((name) => !/^[/~]/.test(name))
    .map((name) => posix.join(posix.dirname(file), name));
}

/** Whether the CLI's settings, which are among `paths`, name a file as a prompt or as a part of a skill. */
export function listedBy(
  paths: readonly string[],
  tree: Tree,
  store: Store,
  cli: CliLayout,
): (path: string) => boolean {
  const globs = paths
    .filter((path) => keysKeptIn(path, cli))
    .flatMap((path) => namedInSettings(path, keptOf(path, textAt(tree, path, store), cli) ?? ""))
    .filter((glob) => !glob.startsWith("!"));
  const isNamed = matcher(globs);
  const isInSkill = (path: string) => foldersOf(path).some((folder) => tree.has(`${folder}/SKILL.md`));
  return (path) => globs.length > 0 && isNamed(path) && (isPrompt(path) || isInSkill(path));
}
