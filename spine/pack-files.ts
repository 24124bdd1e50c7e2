import { rmSync } from "node:fs";
import { join } from "node:path";
import { Blobs, syncPath } from "./blobs.js";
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
    const hashes = blobs.hashesOfFiles().sort();
    if (hashes.length === 0) return 0;
    const packs = new Packs(folder);
    const pack = packs.append(new Map());
    try {
      for (const blob of hashes) packs.append(new Map([[blob, blobs.get({ blob })]]));
      for (const path of [pack, folder]) await syncPath(path);
    } catch (error) {
      rmSync(pack);
      throw error;
    }
    for (const blob of hashes) rmSync(blobs.pathOf(blob));
    return hashes.length;
  } finally {
    release();
  }
}
