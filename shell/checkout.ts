import {
  type BigIntStats,
  chmodSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { removeEmptyFolders, removeFolder, restorePermissions, walk } from "./folder.js";
import { ignoredBy } from "./ignored.js";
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

/** Each file of a clean checkout, with its stamp. */
export type CheckoutState = [path: string, entry: Entry, stamp: string][];

/** A folder that holds a tree. It writes only what differs, and reads again only what was touched. */
export class Checkout {
  #tree: Tree;
  readonly #stamps: Map<string, string>;
  readonly #writtenByCommands = new Set<string>();
  #mayHaveUntracked = false;
  /** The newest time in a stamp, until the clock is known to have passed it. */
  #newestNs: bigint | undefined;

  constructor(
    readonly dir: string,
    private readonly store: Store,
    state: CheckoutState = [],
  ) {
    this.#tree = new Map(state.map(([path, entry]) => [path, entry]));
    this.#stamps = new Map(state.map(([path, , stamp]) => [path, stamp]));
  }

  get size(): number {
    return this.#tree.size;
  }

  /** What a later Checkout needs in order to take the folder over. Call `clean` first. */
  state(): CheckoutState {
    return [...this.#tree].map(([path, entry]) => [path, entry, this.#stamps.get(path) ?? ""]);
  }

  /** Makes the folder hold `tree`, ready for a command. If one has run in the folder, call `scan` or `clean` first. */
  setTree(tree: Tree): void {
    const changes = difference(this.#tree, tree);
    const made = new Set<string>();
    for (const [path, entry] of changes) {
      this.#stamps.delete(path);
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
      this.#stamp(path, lstatSync(`${this.dir}/${path}`, { bigint: true }));
    }
    this.#tree = tree;
    this.#awaitNextTick();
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
      if (before && this.#stamps.get(path) === stampOf(stat)) return void tree.set(path, before);
      if (++files > MAX_NEW_FILES || stat.size > Math.min(MAX_FILE_BYTES, MAX_NEW_BYTES - bytes)) {
        if (before) tree.set(path, before);
        return void left.push({ path, reason: "too-large" });
      }
      bytes += Number(stat.size);
      const entry = restorePermissions(file) && readEntry(file, this.store);
      if (!entry) return;
      tree.set(path, entry);
      this.#stamp(path, stat);
      this.#writtenByCommands.add(path);
    };
    restorePermissions(this.dir);
    walk(
      this.dir,
      visit,
      (path) => admits(path, `${path}/`, known.has(path)) && restorePermissions(`${this.dir}/${path}`),
    );
    this.#tree = tree;
    this.#mayHaveUntracked = true;
    return { tree, left };
  }

  /**
   * Removes every file that has changed since it was last written or scanned. False if that fails: the folder must then
   * not be reused.
   */
  clean(): boolean {
    const tree = new Map<string, Entry>();
    const known = foldersIn(this.#tree);
    const remove = (path: string) => {
      removeFolder(`${this.dir}/${path}`);
      if (lstatSync(`${this.dir}/${path}`, { throwIfNoEntry: false }) || path.includes("\ufffd"))
        throw new Error(`${path} stays`);
      return false;
    };
    const visit = (path: string) => {
      const entry = this.#tree.get(path);
      // A file that a command wrote may have a mode or a second hard link that the tree does not record, so it goes
      // too.
      if (entry && !this.#writtenByCommands.has(path) && this.isUntouched(path)) tree.set(path, entry);
      else remove(path);
    };
    const enter = (path: string) => {
      if (!known.has(path)) return remove(path);
      chmodSync(`${this.dir}/${path}`, 0o755);
      return true;
    };
    try {
      chmodSync(this.dir, 0o755);
      walk(this.dir, visit, enter);
      for (const path of this.#tree.keys()) if (!tree.has(path)) removeEmptyFolders(this.dir, path);
    } catch {
      return false;
    }
    this.#tree = tree;
    this.#mayHaveUntracked = false;
    this.#writtenByCommands.clear();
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

  /** Whether a file has not been written since `setTree` or `scan`, not even with the same bytes. */
  isUntouched(path: string): boolean {
    return this.#stamps.get(path) === stampOf(lstatSync(`${this.dir}/${path}`, { bigint: true }));
  }

  #stamp(path: string, stat: BigIntStats): void {
    this.#stamps.set(path, stampOf(stat));
    if (stat.ctimeNs > (this.#newestNs ?? 0n)) this.#newestNs = stat.ctimeNs;
  }

  /**
   * File times are coarse. This waits until the clock has passed the newest stamp, so that any later write changes a
   * stamp.
   */
  #awaitNextTick(): void {
    const newest = this.#newestNs;
    if (newest === undefined) return;
    this.#newestNs = undefined;
    for (const deadline = Date.now() + 2500; Date.now() < deadline; ) {
      if (fileClock(`${this.dir}.tick`) > newest) return;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
    this.#stamps.clear();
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

/** Tells whether a file was written. It uses ctime, which unlike mtime cannot be set by a program. */
export const stampOf = (stat: BigIntStats): string => `${stat.ino}:${stat.size}:${stat.ctimeNs}`;

/** The time that a write would give a file now. `probe` is a free path on the same file system. */
export function fileClock(probe: string): bigint {
  writeFileSync(probe, "");
  // From Linux 6.13 on, a file whose time has been read gets an exact time at its next change, and no later change gets
  // an earlier one.
  lstatSync(probe);
  chmodSync(probe, 0o600);
  const { ctimeNs } = lstatSync(probe, { bigint: true });
  unlinkSync(probe);
  return ctimeNs;
}

function makeFolder(path: string): void {
  if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return;
  rmSync(path, { force: true });
  mkdirSync(path);
}
