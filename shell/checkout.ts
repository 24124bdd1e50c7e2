import { hash } from "node:crypto";
import {
  type BigIntStats,
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { removeEmptyFolders, removeFolder, removeOrThrow, restorePermissions, walk } from "./folder.js";
import { ignoredBy } from "./ignored.js";
import { missesWrites, Stamps } from "./stamps.js";
import {
  difference,
  type Entry,
  fileEntry,
  foldersIn,
  foldersOf,
  isTreePath,
  type Store,
  type Tree,
  textOf,
} from "./tree.js";

export const MAX_FILE_BYTES = 100 * 1024 * 1024;
/** How much one command may add or change. */
const MAX_NEW_FILES = 20_000;
const MAX_NEW_BYTES = 256 * 1024 * 1024;

interface Scan {
  readonly tree: Tree;
  /** New paths that are not in `tree`, and why. */
  readonly left: readonly { path: string; reason: "ignored" | "too-large" | "bad-name" }[];
}

/** A clean checkout's tree, and the stamps of its files and folders. */
export interface CheckoutState {
  readonly tree: [string, Entry][];
  readonly stamps: [string, string][];
}

/** A folder that holds a tree. It writes only what differs, and reads again only what was touched. */
export class Checkout {
  #tree: Tree;
  readonly #stamps: Stamps;
  readonly #comparesContent: boolean;
  /** The files and folders that commands have had a part in. They may have a mode or attributes that no tree records. */
  readonly #touched = new Set<string>();
  #mayHaveUntracked = false;

  constructor(
    readonly dir: string,
    private readonly store: Store,
    state?: CheckoutState,
  ) {
    this.#tree = new Map(state?.tree);
    this.#stamps = new Stamps(dir, state?.stamps ?? []);
    this.#comparesContent = missesWrites(dir);
  }

  get size(): number {
    return this.#tree.size;
  }

  /** What a later Checkout needs in order to take the folder over. Call `clean` first. */
  state(): CheckoutState {
    const folders = this.#stampFolders();
    return { tree: [...this.#tree], stamps: this.#stamps.of([...this.#tree.keys(), ...folders]) };
  }

  /** Makes the folder hold `tree`, ready for a command. If one has run in the folder, call `scan` or `clean` first. */
  setTree(tree: Tree): void {
    const changes = difference(this.#tree, tree);
    const made = new Set<string>();
    for (const [path, entry] of changes) {
      this.#stamps.forget(path);
      if (this.#tree.has(path)) rmSync(`${this.dir}/${path}`, { force: true });
      if (!entry) removeEmptyFolders(this.dir, path);
    }
    for (const [path, entry] of changes) {
      if (!entry) continue;
      for (const folder of foldersOf(path)) {
        if (!made.has(folder)) makeFolder(`${this.dir}/${folder}`);
        made.add(folder);
      }
      if (this.#mayHaveUntracked) removeFolder(`${this.dir}/${path}`);
      writeEntry(`${this.dir}/${path}`, entry, this.store);
      this.#stamps.record(path);
      if (this.#mayHaveUntracked) for (const each of [path, ...foldersOf(path)]) this.#touched.add(each);
    }
    this.#tree = tree;
    this.#stampFolders();
  }

  /** Reads the folder back. `ignores` is asked about paths that are new; a folder's path ends in a slash. */
  scan(ignores: (path: string) => boolean): Scan {
    const tree = new Map<string, Entry>();
    const left: Scan["left"][number][] = [];
    const known = foldersIn(this.#tree);
    let files = 0;
    let bytes = 0;
    const admits = (path: string, shown: string, isKnown: boolean): boolean => {
      if (isKnown) return true;
      if (!isTreePath(path)) return false;
      // A name that is not UTF-8 is listed with U+FFFD in it, and cannot be found again by that.
      const isUnnamed = path.includes("\ufffd") && !lstatSync(`${this.dir}/${path}`, { throwIfNoEntry: false });
      const reason = ignores(shown) ? "ignored" : isUnnamed && "bad-name";
      if (reason) left.push({ path: shown, reason });
      return !reason;
    };
    const visit = (path: string) => {
      const file = `${this.dir}/${path}`;
      const before = this.#tree.get(path);
      if (!admits(path, path, before !== undefined) || (!before && !restorePermissions(file))) return;
      const stat = lstatSync(file, { bigint: true });
      if (before && this.isUntouched(path, stat)) return void tree.set(path, before);
      if (++files > MAX_NEW_FILES || stat.size > Math.min(MAX_FILE_BYTES, MAX_NEW_BYTES - bytes)) {
        if (before) tree.set(path, before);
        return void left.push({ path, reason: "too-large" });
      }
      bytes += Number(stat.size);
      const entry = restorePermissions(file) && readEntry(file, this.store);
      if (!entry) return;
      tree.set(path, entry);
      this.#stamps.record(path, stat);
      this.#touched.add(path);
    };
    const enter = (path: string) => {
      if (!restorePermissions(`${this.dir}/${path}`)) return false;
      if (!this.#stamps.matches(path)) this.#touched.add(path);
      return true;
    };
    enter("");
    walk(this.dir, visit, (path) => admits(path, `${path}/`, known.has(path)) && enter(path));
    this.#tree = tree;
    this.#mayHaveUntracked = true;
    return { tree, left };
  }

  /**
   * Removes every file that a command has changed, and makes each such folder anew. False if that fails: the checkout
   * must then not be reused.
   */
  clean(): boolean {
    const tree = new Map<string, Entry>();
    const known = foldersIn(this.#tree);
    const changedFolders: string[] = [];
    const visit = (path: string) => {
      const entry = this.#tree.get(path);
      if (entry && !this.#touched.has(path) && this.isUntouched(path)) tree.set(path, entry);
      else removeOrThrow(`${this.dir}/${path}`);
    };
    const enter = (path: string) => {
      if (path !== "" && !known.has(path)) {
        removeOrThrow(`${this.dir}/${path}`);
        return false;
      }
      if (this.#touched.has(path) || !this.#stamps.matches(path)) {
        chmodSync(`${this.dir}/${path}`, 0o700);
        changedFolders.push(path);
      }
      return true;
    };
    try {
      enter("");
      walk(this.dir, visit, enter);
      // Outer folders come first, as a new folder inherits from the one that holds it.
      for (const folder of changedFolders) this.#renew(folder);
      for (const path of this.#tree.keys()) if (!tree.has(path)) removeEmptyFolders(this.dir, path);
    } catch {
      return false;
    }
    this.#tree = tree;
    this.#mayHaveUntracked = false;
    this.#touched.clear();
    return true;
  }

  /** The paths of the files that have this name. */
  named(name: string): string[] {
    const ending = `/${name}`;
    return [...this.#tree.keys()].filter((path) => path === name || path.endsWith(ending));
  }

  text(path: string): string | undefined {
    return textOf(this.#tree.get(path), this.store);
  }

  /** Whether the tree's .gitignore files ignore a path. A folder's path ends in a slash. */
  ignores(path: string): boolean {
    return ignoredBy(this.#tree, this.store)(path);
  }

  /** Whether a file has not been written since `setTree` or `scan`. */
  isUntouched(path: string, stat?: BigIntStats): boolean {
    const entry = this.#tree.get(path);
    if (!entry || !this.#stamps.matches(path, stat)) return false;
    if (!this.#comparesContent || "link" in entry) return true;
    return hash("sha256", readFileSync(`${this.dir}/${path}`)) === entry.file.blob;
  }

  /** Moves a folder's content into a new one, as Node cannot reset its ACLs and other attributes. */
  #renew(folder: string): void {
    const path = join(this.dir, folder);
    const old = `${this.dir}.old`;
    renameSync(path, old);
    mkdirSync(path);
    for (const name of readdirSync(old)) {
      renameSync(join(old, name), join(path, name));
      this.#stamps.record(join(folder, name));
    }
    rmdirSync(old);
  }

  /** Returns the folders, once any later change of a file or a folder is sure to show. */
  #stampFolders(): string[] {
    const folders = ["", ...foldersIn(this.#tree)];
    for (const folder of folders) this.#stamps.record(folder);
    this.#stamps.awaitNextTick();
    return folders;
  }
}

/** Undefined for anything but a file or a link: reading a named pipe would never end. */
export function readEntry(
  file: string,
  store: Store,
  stat = lstatSync(file, { throwIfNoEntry: false }),
): Entry | undefined {
  if (stat?.isSymbolicLink()) return { link: readlinkSync(file) };
  return stat?.isFile() ? fileEntry(store.put(readFileSync(file)), (stat.mode & 0o100) !== 0) : undefined;
}

/** Fails if the path exists, so that it never writes through a link. */
export function writeEntry(file: string, entry: Entry, store: Store): void {
  if ("link" in entry) symlinkSync(entry.link, file);
  else writeFileSync(file, store.get(entry.file), { flag: "wx", mode: entry.executable ? 0o777 : 0o666 });
}

function makeFolder(path: string): void {
  if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return;
  rmSync(path, { force: true });
  mkdirSync(path);
}
