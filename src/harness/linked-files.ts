import { statSync } from "node:fs";
import { MAX_FILE_BYTES } from "../../shell/checkout.js";
import { type Entry, fileEntry, type Store } from "../../shell/tree.js";
import { listThroughLinks, requireSizeLimits } from "../input/files.js";
import { readBytes } from "../input/text.js";

/** Links in a harness's folder are followed, as a harness must hold its content to be moved or hashed. */

export function pathsThroughLinks(folder: string): string[] {
  const paths = listThroughLinks(folder);
  requireSizeLimits(folder, paths, statSync);
  return paths;
}

export const entryThroughLinks = (file: string, store: Store): Entry =>
  fileEntry(store.put(readBytes(file, MAX_FILE_BYTES)), (statSync(file).mode & 0o100) !== 0);
