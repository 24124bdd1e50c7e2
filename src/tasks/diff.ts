import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { type Changes, type Entry, isExecutable, type Store, sorted, type Tree, textOf } from "../../shell/tree.js";

/** Changes as a unified diff, for people and models to read. */
export function diffOf(original: Tree, changes: Changes, store: Store): string {
  const shown = (entry: Entry | null | undefined) =>
    !entry ? "" : "link" in entry ? `(a link to ${entry.link})\n` : textOf(entry, store);
  return sorted(changes)
    .map(([path, entry]) => {
      const before = original.get(path);
      const from = shown(before);
      const to = shown(entry);
      if (from === undefined || to === undefined)
        return `Binary file ${path} ${!entry ? "deleted" : before ? "changed" : "added"}\n`;
      if (before && entry && from === to) return `${path} is ${isExecutable(entry) ? "now" : "no longer"} executable\n`;
      const names = [before ? `a/${path}` : "/dev/null", entry ? `b/${path}` : "/dev/null"] as const;
      const options = { context: 3, maxEditLength: 5000, headerOptions: FILE_HEADERS_ONLY };
      return (
        createTwoFilesPatch(...names, from, to, undefined, undefined, options) ??
        `${path} changed in too many lines to show\n`
      );
    })
    .join("");
}
