import { type BigIntStats, chmodSync, lstatSync, statfsSync, unlinkSync, writeFileSync } from "node:fs";

/** Tells whether a file was changed. It uses ctime, which unlike mtime cannot be set by a program. */
export const stampOf = (stat: BigIntStats): string => `${stat.ino}:${stat.size}:${stat.ctimeNs}`;

/** On a file system in memory, a write through mmap changes no time. Only a file's content shows it. */
export const missesWrites = (folder: string): boolean => IN_MEMORY.includes(statfsSync(folder).type);

/** The types of tmpfs and ramfs. */
const IN_MEMORY = [0x01021994, 0x858458f6];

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

/** The stamps of the files and folders under one folder, whose own path is "". */
export class Stamps {
  readonly #stamps: Map<string, string>;
  /** The newest time in a stamp, until the clock is known to have passed it. */
  #newestNs: bigint | undefined;

  constructor(
    private readonly dir: string,
    saved: Iterable<[string, string]>,
  ) {
    this.#stamps = new Map(saved);
  }

  record(path: string, stat = this.#statOf(path)): void {
    const stamp = stampOf(stat);
    if (this.#stamps.get(path) === stamp) return;
    this.#stamps.set(path, stamp);
    if (stat.ctimeNs > (this.#newestNs ?? 0n)) this.#newestNs = stat.ctimeNs;
  }

  forget(path: string): void {
    this.#stamps.delete(path);
  }

  matches(path: string, stat = this.#statOf(path)): boolean {
    return this.#stamps.get(path) === stampOf(stat);
  }

  of(paths: readonly string[]): [string, string][] {
    return paths.map((path) => [path, this.#stamps.get(path) ?? ""]);
  }

  /** File times are coarse. This waits until the clock has passed the newest stamp, so that any later write shows. */
  awaitNextTick(): void {
    const newest = this.#newestNs;
    if (newest === undefined) return;
    this.#newestNs = undefined;
    for (const deadline = Date.now() + 2500; Date.now() < deadline; ) {
      if (fileClock(`${this.dir}.tick`) > newest) return;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
    this.#stamps.clear();
  }

  #statOf(path: string): BigIntStats {
    return lstatSync(`${this.dir}/${path}`, { bigint: true });
  }
}
