import { lstatSync, readdirSync, statfsSync } from "node:fs";
import { join } from "node:path";

/** The space that the smallest file takes. */
const BLOCK = 4096;
/** The pause between two routine counts is this, plus fifty times the duration of the last count. */
const PAUSE_MS = 2000;

/**
 * Detects when the data written to some folders reaches a limit. Adding up their files is slow, so that is done when
 * the file system has lost enough free space for the limit to be near. It is also done periodically, as other programs
 * may free space and so hide the loss.
 */
export class DiskLimit {
  /** The limit, or half of what was free at the start if that is less: the spine needs the rest. */
  readonly limit: number;
  readonly #freeAtFirst: number;
  #free: number;
  /** The bytes in the folders at the last count, and the free bytes that the file system has lost since. */
  #known = 0;
  #lost = 0;
  /** Older files came with the task and are not counted. A command cannot backdate a file's ctime. */
  readonly #since = Date.now();
  #due = performance.now() + PAUSE_MS;

  constructor(
    private readonly folders: readonly [string, ...string[]],
    limit: number,
  ) {
    const { bavail, bsize } = statfsSync(folders[0]);
    this.limit = Math.min(limit, (bavail * bsize) / 2);
    this.#freeAtFirst = this.#free = this.#freeNow();
  }

  /** `unlisted` gives the bytes of files that are deleted but still open. `isSuspect` forces a count. */
  isOver(unlisted: () => number, isSuspect = false): boolean {
    const free = this.#freeNow();
    this.#lost += Math.max(0, this.#free - free);
    this.#free = free;
    const now = performance.now();
    if (!isSuspect && now < this.#due && this.#lost < (this.limit - this.#known) / 2) return false;
    this.#known = unlisted() + this.#used();
    this.#lost = 0;
    this.#due = now + PAUSE_MS + 50 * (performance.now() - now);
    return this.#known >= this.limit;
  }

  /** Free bytes, plus a block for each free inode: empty files take no space, but can use up the inodes. */
  #freeNow(): number {
    const { bfree, bsize, ffree } = statfsSync(this.folders[0]);
    return bfree * bsize + Math.min(ffree, 2 ** 32) * BLOCK;
  }

  #used(): number {
    const pending = [...this.folders];
    let used = 0;
    for (let path = pending.pop(); path !== undefined && used < this.limit; path = pending.pop()) {
      try {
        const stat = lstatSync(path);
        if (stat.ctimeMs >= this.#since) used += Math.max(BLOCK, stat.blocks * 512) / (stat.isFile() ? stat.nlink : 1);
        if (stat.isDirectory() && !OVERLAY_WORK_FOLDER.test(path))
          for (const name of readdirSync(path)) pending.push(join(path, name));
      } catch (error) {
        // An unreadable folder could hide anything, so assume that it holds all the space that the file system has
        // lost.
        if ((error as NodeJS.ErrnoException).code !== "ENOENT") used = Math.max(used, this.#freeAtFirst - this.#free);
      }
    }
    return used;
  }
}

/** The kernel's own folder of an overlay, as `SandboxDirs.layer` names it. It is unreadable, and is not searched. */
const OVERLAY_WORK_FOLDER = /\/room-\w+\/layers\/[^/]+\/work$/;
