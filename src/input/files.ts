import { existsSync, lstatSync, readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { MAX_FILE_BYTES, readEntry } from "../../shell/checkout.js";
import { walk } from "../../shell/folder.js";
import { isToolCache } from "../../shell/ignored.js";
import { isWithin } from "../../shell/toolchains.js";
import { type Entry, isTreePath, type Store, type Tree } from "../../shell/tree.js";
import { InputError } from "./error.js";

export const MAX_TREE_FILES = 200_000;
export const MAX_TREE_BYTES = 2 * 1024 ** 3;
const MAX_FOLDER_LINKS = 1000;
const MAX_LINK_DEPTH = 4;

/** A path inside the installed package, such as "tasks" or "mutations". */
export const bundled = (path: string): string =>
  join(dirname(createRequire(import.meta.url).resolve("ralph-spine/package.json")), path);

/** Resolves a path such as poc/m6.json to the package's own file, unless it exists in the working folder. */
export const orBundled = (path: string): string =>
  path.startsWith("poc/") && !existsSync(path) && existsSync(bundled(path)) ? bundled(path) : path;

export const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** Whether nothing is at this path, or only an empty folder. */
export const isNewFolder = (path: string): boolean =>
  !existsSync(path) || (isFolder(path) && readdirSync(path).length === 0);

/**
 * Joins a path to an untrusted folder, and throws if a link leads out of it. Such a link could put any file of this
 * machine in a prompt.
 */
export function inside(folder: string, path: string): string {
  const file = join(folder, path);
  if (existsSync(file) && !isWithin(realpathSync(folder), realpathSync(file)))
    throw new InputError(`${file}: it is a link out of ${folder}. Copy what it leads to into its place.`);
  return file;
}

/** What a folder holds under `name` in any letter case. `names` saves listing it again. */
export function findIn(folder: string, name: string, names = readdirSync(folder)): string | undefined {
  const found = names.filter((each) => each.toLowerCase() === name.toLowerCase());
  if (found.length > 1) throw new InputError(`${folder}: it holds both ${found.join(" and ")}. Keep one.`);
  return found[0] && join(folder, found[0]);
}

/** Like `findIn`, but for a missing file it returns the expected path, for an error to name. */
export const pathIn = (folder: string, name: string, names?: string[]): string =>
  findIn(folder, name, names) ?? join(folder, name);

/** The paths under a folder, without following links. */
export function listFolder(folder: string): string[] {
  if (!isFolder(folder)) throw new InputError(`${folder}: expected a folder.`);
  const paths: string[] = [];
  const visit = (path: string) => {
    if (isTreePath(path) && !/(^|\/)(\.DS_Store|Thumbs\.db|\._[^/]*)$/.test(path)) paths.push(path);
    if (paths.length > MAX_TREE_FILES) throw tooMany(folder);
  };
  walk(folder, visit, (path) => isTreePath(path) && !isToolCache(`${path}/`));
  return paths.sort();
}

/**
 * Like `listFolder`, but follows links to folders. They are limited, as a few links can give exponentially many paths.
 */
export function listThroughLinks(folder: string): string[] {
  const paths: string[] = [];
  let links = 0;
  const follow = (prefix: string, depth: number) => {
    if (depth > MAX_LINK_DEPTH)
      throw new InputError(`${join(folder, prefix)}: links to folders are nested too deeply, or go round in a circle.`);
    for (const path of listFolder(join(folder, prefix))) {
      if (!isFolder(join(folder, prefix, path))) paths.push(prefix + path);
      else if (++links <= MAX_FOLDER_LINKS) follow(`${prefix}${path}/`, depth + 1);
      else
        throw new InputError(`${folder}: it holds more than ${MAX_FOLDER_LINKS} links to folders, which is the limit.`);
      if (paths.length > MAX_TREE_FILES) throw tooMany(folder);
    }
  };
  follow("", 0);
  return paths;
}

/** Stores the given files of a folder, byte for byte. The limits are checked before anything is read. */
export function readTree(folder: string, store: Store, paths = listFolder(folder)): Tree {
  const stats = requireSizeLimits(folder, paths, lstatSync);
  const tree = new Map<string, Entry>();
  for (const [index, path] of paths.entries()) {
    const entry = readEntry(`${folder}/${path}`, store, stats[index]);
    if (entry) tree.set(path, entry);
  }
  return tree;
}

/**
 * Throws if the files are too many or too large, and otherwise returns their stats. `stat` decides whether a link counts
 * as itself or as its target.
 */
export function requireSizeLimits(
  folder: string,
  paths: readonly string[],
  stat: typeof statSync,
): (Stats | undefined)[] {
  if (paths.length > MAX_TREE_FILES) throw tooMany(folder);
  let total = 0;
  const stats = paths.map((path) => stat(`${folder}/${path}`, { throwIfNoEntry: false }));
  for (const [index, path] of paths.entries()) {
    const size = stats[index]?.size ?? 0;
    total += size;
    if (size > MAX_FILE_BYTES) {
      throw new InputError(
        `${join(folder, path)}: it has ${size} bytes, and the limit for a file is ${MAX_FILE_BYTES}. Move it out, or have git ignore it.`,
      );
    }
  }
  if (total > MAX_TREE_BYTES)
    throw new InputError(`${folder}: it holds ${total} bytes, and the limit is ${MAX_TREE_BYTES}.`);
  return stats;
}

const tooMany = (folder: string) =>
  new InputError(`${folder}: it holds more than ${MAX_TREE_FILES} files, which is the limit.`);
