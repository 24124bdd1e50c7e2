import type { Blobs } from "./blobs.js";

export const REFERENCE = /\{"(blob|doc)":"([0-9a-f]{64})"\}/g;

/**
 * Makes a check that every blob that a JSON text refers to, directly or through documents, exists and is unaltered.
 * Each blob is read once.
 */
export function referenceCheck(blobs: Blobs): (json: string) => void {
  const checked = new Set<string>();
  return (first) => {
    const pending = [first];
    // They count as checked only once all that they lead to is, as a caller may try again after a throw.
    const seen = new Set<string>();
    for (let json = pending.pop(); json !== undefined; json = pending.pop()) {
      for (const reference of json.match(REFERENCE) ?? []) {
        if (checked.has(reference) || seen.has(reference)) continue;
        seen.add(Buffer.from(reference).toString()); // A copy: a slice would keep its whole line in memory.
        const blob = reference.slice(-66, -2);
        if (blobs.isWithheld(blob)) continue;
        const content = blobs.get({ blob });
        if (reference.startsWith('{"doc"')) pending.push(content.toString());
      }
    }
    for (const reference of seen) checked.add(reference);
  };
}
