import {
  chmodSync,
  constants,
  copyFileSync,
  type Dirent,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  symlinkSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { removeOrThrow } from "./folder.js";
import { ENVIRONMENT_FOLDERS, type Move, moved } from "./relocate.js";
import { MB } from "./resources.js";
import { fileClock, missesWrites, stampOf } from "./stamps.js";
import { isWithin } from "./toolchains.js";

/** A part of a dependency folder that was not copied, by its path in that folder. */
export interface Uncopied {
  readonly path: string;
  readonly isFolder: boolean;
}

/** The folders in which tools keep caches. */
export const CACHE = /(^|\/)(\.cache|\.vite(st|-temp)?|\.tmp|__pycache__)$/;

/**
 * A writable copy of a dependency folder, for sandboxes without overlays. Copying is slow, so later sandboxes reuse the
 * copy, and only what the last one changed is copied again.
 * A node_modules is copied whole, as some runners write into their own package. Of a very large one, and of any other
 * folder, only the top level and its dot-folders are copied, where most tools keep their caches.
 */
export class Mirror {
  readonly #stamps = new Map<string, { stamp: string; ctimeNs: bigint }>();
  readonly #isWhole: boolean;

  /** `idlePath` is where the copy is kept while no sandbox uses it. */
  constructor(
    readonly source: string,
    path: string,
    readonly idlePath: string,
  ) {
    this.#isWhole = basename(path) === "node_modules" && isAtMost(source, MAX_FILES, MAX_BYTES);
  }

  /**
   * Moves the copy to `target` and updates it. Returns the parts that are not copied, for the caller to mount or link.
   * `move` is given if the workspace is not at its usual path. Folders that may hold links or paths into the workspace
   * are then copied too.
   */
  placeAt(target: string, move?: Move): Uncopied[] {
    mkdirSync(dirname(target), { recursive: true });
    try {
      renameSync(this.idlePath, target);
      return this.#update(target, move);
    } catch {
      // There is no copy yet, or the last sandbox left something in it that cannot be removed.
      if (lstatSync(target, { throwIfNoEntry: false })) renameSync(target, `${this.idlePath}-spoilt-${Date.now()}`);
      return this.#update(target, move);
    }
  }

  takeBack(target: string): void {
    try {
      renameSync(target, this.idlePath);
    } catch {} // The next sandbox gets a new copy.
  }

  #update(target: string, move: Move | undefined): Uncopied[] {
    const uncopied: Uncopied[] = [];
    const comparesContent = missesWrites(dirname(target));
    let bytesLeft = this.#isWhole ? MAX_BYTES : MAX_PARTIAL_BYTES;

    const file = (path: string, isLink: boolean): boolean => {
      const from = join(this.source, path);
      const to = join(target, path);
      const found = lstatSync(to, { bigint: true, throwIfNoEntry: false });
      const hasStamp = found && this.#stamps.get(path)?.stamp === stampOf(found);
      if (hasStamp && (isLink || !comparesContent || readFileSync(to).equals(readFileSync(from)))) {
        bytesLeft -= Number(found.size);
        return true;
      }
      if (found) removeOrThrow(to);
      if (isLink) symlinkSync(linkFor(from, to, move), to);
      else if (!copiedUpTo(Math.min(MAX_FILE_BYTES, bytesLeft), from, to)) return false;
      const made = lstatSync(to, { bigint: true });
      this.#stamps.set(path, { stamp: stampOf(made), ctimeNs: made.ctimeNs });
      bytesLeft -= Number(made.size);
      return true;
    };

    const folder = (path: string, depth: Depth): void => {
      const to = join(target, path);
      const found = lstatSync(to, { throwIfNoEntry: false });
      if (found && !found.isDirectory()) removeOrThrow(to);
      if (!found?.isDirectory()) mkdirSync(to);
      else if ((found.mode & 0o7777) !== 0o755) chmodSync(to, 0o755);
      const extraneous = new Set(readdirSync(to));
      for (const entry of depth === "empty" ? [] : entriesOf(join(this.source, path))) {
        const inner = join(path, entry.name);
        if (entry.isDirectory()) {
          const innerDepth = depth === "all" ? depth : this.#depthOf(inner, move !== undefined);
          if (innerDepth) folder(inner, innerDepth);
          if (innerDepth) extraneous.delete(entry.name);
          else uncopied.push({ path: inner, isFolder: true });
        } else if (entry.isFile() || entry.isSymbolicLink()) {
          if (!file(inner, entry.isSymbolicLink())) uncopied.push({ path: inner, isFolder: false });
          extraneous.delete(entry.name);
        }
      }
      for (const name of extraneous) removeOrThrow(join(to, name));
    };

    folder("", "top");
    this.#forgetNewest();
    return uncopied;
  }

  /** Undefined for a folder that is not copied. */
  #depthOf(path: string, isMoved: boolean): Depth | undefined {
    if (path === ".cache") return "top";
    const hasFewFiles = () => isAtMost(join(this.source, path), MAX_TOOL_FILES);
    if (CACHE.test(path) || dirname(path) === ".cache") return hasFewFiles() ? "all" : "empty";
    if (this.#isWhole) return "all";
    if (isMoved && (/^@[^/]+$/.test(path) || ENVIRONMENT_FOLDERS.test(path))) return "top";
    return path.startsWith(".") && hasFewFiles() ? "all" : undefined;
  }

  /**
   * File times are coarse, so a write within the current tick would not change a stamp. Stamps that new cannot be
   * trusted.
   */
  #forgetNewest(): void {
    const now = fileClock(`${this.idlePath}.tick`);
    for (const [path, { ctimeNs }] of this.#stamps) if (ctimeNs >= now) this.#stamps.delete(path);
  }
}

/** How much of a folder is copied. "top" copies its files, and decides on each subfolder separately. */
type Depth = "all" | "top" | "empty";

const MAX_FILES = 100_000;
const MAX_BYTES = 2048 * MB;
const MAX_PARTIAL_BYTES = 64 * MB;
const MAX_FILE_BYTES = 16 * MB;
const MAX_TOOL_FILES = 2000;

/** Empty if the folder cannot be read: the user's tools may be changing it, or it may belong to another user. */
function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !name.includes("\ufffd"));
  } catch {
    return [];
  }
}

/** A link that leaves the workspace, as `npm link` makes, must still lead to where it did. */
function linkFor(from: string, to: string, move: Move | undefined): string {
  const link = moved(readlinkSync(from), move);
  return !move || isWithin(move.to, resolve(dirname(to), link)) ? link : resolve(dirname(from), link);
}

function copiedUpTo(maxBytes: number, from: string, to: string): boolean {
  try {
    if (lstatSync(from).size > maxBytes) return false;
    copyFileSync(from, to, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    return true;
  } catch {
    return false;
  }
}

/** Caches within it, and files that are too large to be copied, do not count. */
function isAtMost(folder: string, maxFiles: number, maxBytes?: number): boolean {
  const pending = [folder];
  let files = 0;
  let bytes = 0;
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    for (const entry of entriesOf(next)) {
      const path = join(next, entry.name);
      if (entry.isDirectory() && !CACHE.test(entry.name)) pending.push(path);
      const size = maxBytes && entry.isFile() ? (lstatSync(path, { throwIfNoEntry: false })?.size ?? 0) : 0;
      bytes += size > MAX_FILE_BYTES ? 0 : size;
      if (++files > maxFiles || bytes > (maxBytes ?? 0)) return false;
    }
  }
  return true;
}
