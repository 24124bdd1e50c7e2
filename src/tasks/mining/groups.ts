import * as z from "zod";
import { type Store, textOf } from "../../../shell/tree.js";
import { fingerprint } from "../../stats/draws.js";
import { grouped } from "../../stats/grouped.js";
import type { TaskContent } from "../task.js";
import { isCode } from "./commit.js";

/** What a task's reference does, as fingerprints of lines in files. */
export const Footprint = z.object({
  time: z.number(),
  added: z.array(z.string()),
  removed: z.array(z.string()),
  blankedFile: z.string().optional(),
});
export type Footprint = z.infer<typeof Footprint>;

const FOLLOW_UP_DAYS = 14;

export function footprintOf({ workspace, solution }: TaskContent, time: number, store: Store): Footprint {
  const footprint: Footprint = { time, added: [], removed: [] };
  for (const [path, entry] of [...solution].filter(([each]) => isCode(each))) {
    // Short lines, such as a closing brace, are in every change.
    const linesOf = (text = "") =>
      new Set(
        text
          .split("\n")
          .map((line) => line.trim())
          .filter((line) => line.length >= 10),
      );
    const before = linesOf(textOf(workspace.get(path), store));
    const after = linesOf(textOf(entry, store));
    const only = (a: Set<string>, b: Set<string>) =>
      [...a]
        .filter((line) => !b.has(line))
        .slice(0, 200)
        .map((line) => fingerprint(path, line).slice(0, 10));
    footprint.added.push(...only(after, before));
    footprint.removed.push(...only(before, after));
  }
  return footprint;
}

/** Each task's group, for those that have near-duplicates. A group is named after its oldest task. */
export function groupsOf(footprints: ReadonlyMap<string, Footprint>): Map<string, string> {
  const tasks = [...footprints]
    .map(([id, footprint]) => ({ id, ...footprint }))
    .sort((a, b) => a.time - b.time || (a.id < b.id ? -1 : 1));
  // Only tasks that touch the same line, or blank the same file, can be alike. No other pair is compared.
  const touched = ({ blankedFile, added, removed }: Footprint) =>
    blankedFile ? [blankedFile] : [...added, ...removed];
  const touching = grouped(
    tasks.flatMap((task) => touched(task).map((key) => ({ key, task }))),
    ({ key }) => key,
  );
  const groups = new Map<string, string>();
  for (const oldest of tasks) {
    if (groups.has(oldest.id)) continue;
    const members = new Set([oldest]);
    for (const member of members) {
      const near = new Set(touched(member).flatMap((key) => touching.get(key)?.map(({ task }) => task) ?? []));
      for (const other of near) if (!members.has(other) && areAlike(member, other)) members.add(other);
    }
    if (members.size > 1) for (const { id } of members) groups.set(id, oldest.id);
  }
  return groups;
}

/**
 * Two tasks are alike if one rewrites lines that the other had just added, if most of their changed lines match, or if
 * they blank the same file.
 */
function areAlike(a: Footprint, b: Footprint): boolean {
  if (a.blankedFile || b.blankedFile) return a.blankedFile === b.blankedFile;
  const isSoon = Math.abs(a.time - b.time) <= FOLLOW_UP_DAYS * 86_400;
  if (isSoon && shared(a.added, b.removed) + shared(b.added, a.removed) > 0) return true;
  const x = [...a.added, ...a.removed];
  const y = [...b.added, ...b.removed];
  return shared(x, y) * 2 > Math.max(x.length, y.length);
}

function shared(lines: readonly string[], others: readonly string[]): number {
  const known = new Set(others);
  return lines.filter((line) => known.has(line)).length;
}
