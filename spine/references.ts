import type { Blobs } from "./blobs.js";

export const REFERENCE = /\{"(blob|doc)":"([0-9a-f]{64})"\}/g;

/** Gives a check that every blob which some JSON names, at any remove, is there and unaltered. It reads each once. */
export function referenceCheck(blobs: Blobs): (json: string) => void {
  const checked = new Set<string>();
  return (first) => {
    const pending = [first];
    for (let json = pending.pop(); json !== undefined; json = pending.pop()) {
      for (const reference of json.match(REFERENCE) ?? []) {
        if (checked.has(reference)) continue;
        checked.add(Buffer.from(reference).toString()); // A copy: a slice would keep its whole line in memory.
        const blob = reference.slice(-66, -2);
        if (blobs.isWithheld(blob)) continue;
        const content = blobs.get({ blob });
        if (reference.startsWith('{"doc"')) pending.push(content.toString());
      }
    }
  };
}
