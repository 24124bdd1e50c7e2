import type { Blobs } from "./blobs.js";

export const REFERENCE = /\{"(blob|doc)":"([0-9a-f]{64})"\}/g;

/** Gives a check that every blob which some JSON names, at any remove, is there and unaltered. It reads each once. */
export function referenceCheck(blobs: Blobs): (json: string) => void {
  const checked = new Set<string>();
  const check = (json: string): void => {
    for (const [reference, kind, blob = ""] of json.matchAll(REFERENCE)) {
      if (checked.has(reference) || blobs.isWithheld(blob)) continue;
      const content = blobs.get({ blob });
      if (kind === "doc") check(content.toString());
      checked.add(Buffer.from(reference).toString()); // A copy: a slice would keep its whole line in memory.
    }
  };
  return check;
}
