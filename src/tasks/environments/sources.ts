import { type Store, type Tree, textOf } from "../../../shell/tree.js";
import { Unusable } from "./built-in.js";

/** A list of checksums, in the format of `sha256sum`. */
const SUMS_FILE = "SHA256SUMS";
const MAX_SOURCES_LENGTH = 128 * 1024 * 1024;

/** The texts of a folder of snapshots, by path. Every file must be listed, and be as it was when it was listed. */
export function sourcesIn(tree: Tree, store: Store): Map<string, string> {
  const plain = (text = "") => text.replace(/^\ufeff/, "").replaceAll(/\r\n?/g, "\n");
  const lines = plain(textOf(tree.get(SUMS_FILE), store)).split("\n");
  const sums = new Map<string, string>();
  for (const [index, line] of lines.entries()) {
    const [, sum, path] = /^([\da-f]{64})[ \t]+\*?(?:\.\/)?(.+)$/i.exec(line.trim()) ?? [];
    if (sum && path) sums.set(path, sum.toLowerCase());
    else if (!/^\s*(#|$)/.test(line))
      throw new Unusable(`${SUMS_FILE}, line ${index + 1}: expected a SHA-256 and a path`);
  }
  sums.delete(SUMS_FILE);
  if (sums.size === 0)
    throw new Unusable(
      `expected a ${SUMS_FILE} that lists the sources. Make it there with: sha256sum * > ${SUMS_FILE}`,
    );
  const unlisted = [...tree.keys()].find((path) => path !== SUMS_FILE && !sums.has(path));
  if (unlisted) throw new Unusable(`${unlisted} is not in ${SUMS_FILE}`);

  let length = 0;
  return new Map(
    [...sums].map(([path, sum]) => {
      const entry = tree.get(path);
      // A file's name in the store is its SHA-256.
      if (!entry || !("file" in entry) || entry.file.blob !== sum)
        throw new Unusable(
          `${path} ${entry ? "does not have its checksum" : "is missing, and is listed"} in ${SUMS_FILE}`,
        );
      const text = textOf(entry, store);
      if (text === undefined)
        throw new Unusable(`${path} is not UTF-8 text. Save a PDF or a spreadsheet as text first`);
      length += text.length;
      if (length > MAX_SOURCES_LENGTH)
        throw new Unusable(`the sources hold over ${MAX_SOURCES_LENGTH} characters, which is the limit`);
      return [path, plain(text)];
    }),
  );
}
