import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Blobs, isHash, syncPath } from "./blobs.js";
import { lock } from "./lock.js";
import { Packs } from "./packs.js";

/**
 * Moves the blobs that are files of their own into a pack, and returns how many there were. The files are removed only
 * once the pack is on disk, and an altered one throws before any is.
 */
export async function packFiles(dir: string): Promise<number> {
  const release = lock(dir);
  try {
    const folder = join(dir, "blobs");
    const blobs = new Blobs(dir, "read");
    const hashes = existsSync(folder) ? readdirSync(folder).filter(isHash).sort() : [];
    const packs = new Packs(folder);
    let pack: string | undefined;
    for (const blob of hashes) pack = packs.append(new Map([[blob, blobs.get({ blob })]]));
    if (pack) for (const path of [pack, folder]) await syncPath(path);
    for (const blob of hashes) rmSync(blobs.pathOf(blob));
    return hashes.length;
  } finally {
    release();
  }
}
