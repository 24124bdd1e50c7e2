// Reads and damages an experiment's blobs by the manual's description of the format, without the product's reader.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The whole entries of all packs. */
export function entriesIn(dir) {
  const entries = [];
  for (let number = 1; existsSync(join(dir, "blobs", `${number}.pack`)); number += 1) {
    const file = join(dir, "blobs", `${number}.pack`);
    const bytes = readFileSync(file);
    for (let at = 0; bytes.includes("\n", at); ) {
      const start = bytes.indexOf("\n", at) + 1;
      const [hash, size] = bytes.toString("latin1", at, start - 1).split(" ");
      const end = start + Number(size);
      if (!(end < bytes.length)) break;
      entries.push({ file, hash, at, start, content: bytes.subarray(start, end) });
      at = end + 1;
    }
  }
  return entries;
}

const entryOf = (dir, ref) => entriesIn(dir).findLast(({ hash }) => hash === (ref.blob ?? ref.doc));

export const bytesOf = (dir, ref) =>
  entryOf(dir, ref)?.content ?? readFileSync(join(dir, "blobs", ref.blob ?? ref.doc));

/** Replaces a blob's entry, and returns a function that puts it back. */
function replaceEntry(dir, ref, replacement) {
  const { file, hash, at, start, content } = entryOf(dir, ref);
  const bytes = readFileSync(file);
  const after = bytes.subarray(start + content.length + 1);
  writeFileSync(file, Buffer.concat([bytes.subarray(0, at), Buffer.from(replacement(hash)), after]));
  return () => writeFileSync(file, bytes);
}

export const removeBlob = (dir, ref) => replaceEntry(dir, ref, () => "");

export const alterBlob = (dir, ref) => replaceEntry(dir, ref, (hash) => `${hash} 7\naltered\n`);
