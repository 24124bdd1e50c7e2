import { lstatSync, readdirSync, statfsSync } from "node:fs";
import { join } from "node:path";

/** What the least of files takes up. */
const BLOCK = 4096;
/** Between two routine counts: this long, and fifty times what a count took. */
const PAUSE_MS = 2000;

/**
 * Tells when what is written to some folders has reached a limit. Adding up their files is slow, so it is done once the file system
 * has lost enough space for that to be possible, and otherwise now and then, as others may free what these take.
 */
export class DiskGauge {
  /** The limit, or half of what was free at the start if that is less: the spine needs the rest. */
  readonly limit: number;
  readonly #freeAtFirst: number;
  #free: number;
  /** What they held when last added up, and what the file system has lost since. */
  #known = 0;
  #lost = 0;
  /** What was there before is the task's, and not the command's doing. No command can set a file's ctime back. */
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

  /** `unlisted` gives the bytes of files that are deleted and still open. */
  isOver(unlisted: () => number, isSuspect = false): boolean {
    const free = this.#freeNow();
    this.#lost += Math.max(0, this.#free - free);
    this.#free = free;
    const now = performance.now();
    if (!isSuspect && now < this.#due && this.#lost < (this.limit - this.#known) / 2) return false;
    [this.#known, this.#lost] = [unlisted() + this.#used(), 0];
    this.#due = now + PAUSE_MS + 50 * (performance.now() - now);
    return this.#known >= this.limit;
  }

  /** Empty files take no space, and can use up the inodes. */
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
        if (stat.isDirectory() && !OVERLAYS_OWN.test(path))
          for (const name of readdirSync(path)) pending.push(join(path, name));
      } catch (error) {
        // What cannot be looked into is charged with all that has been lost.
        if ((error as NodeJS.ErrnoException).code !== "ENOENT") used = Math.max(used, this.#freeAtFirst - this.#free);
      }
    }
    return used;
  }
}

const OVERLAYS_OWN = /\/room-\w+\/layers\/[^/]+\/work$/;
