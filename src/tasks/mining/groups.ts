import * as z from "zod";
import { type Store, textOf } from "../../../shell/tree.js";
import { fingerprint } from "../../stats/draws.js";
import type { TaskContent } from "../task.js";
import { isCode } from "./commit.js";

/** What a task's reference does, as fingerprints of lines in files. */
export const Footprint = z.object({
  time: z.number(),
  added: z.array(z.string()),
  removed: z.array(z.string()),
  blankedFile: z.string().optional(),
  /** Of a synthetic task: the lines that its fault changes. */
  sites: z.array(z.string()).optional(),
  /** The commit that a mined task is made from, or that a synthetic one undoes. */
  commit: z.string().optional(),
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

type Member = Footprint & { readonly id: string };

/** Tasks in groups of those that share a cause. A group is named after its oldest task. */
export class Groups {
  /** Each group's tasks, the oldest first, by the id of each. */
  readonly #groups = new Map<string, Member[]>();
  /** Only tasks that touch the same line, or come from the same commit, can be alike. No other pair is compared. */
  readonly #touching = new Map<string, Member[]>();
  #count = 0;

  get count(): number {
    return this.#count;
  }

  /** Undefined for a task that is alone. */
  nameOf(id: string): string | undefined {
    const [oldest, other] = this.#groups.get(id) ?? [];
    return other && oldest?.id;
  }

  /** Adds a task, and gives the ids in its group. */
  add(id: string, footprint: Footprint): string[] {
    const task = { id, ...footprint };
    const { blankedFile, sites, added, removed, commit } = footprint;
    const keys = new Set([
      ...(blankedFile ? [blankedFile] : (sites ?? [...added, ...removed])),
      ...(commit ? [commit] : []),
    ]);
    const near = new Set([...keys].flatMap((key) => this.#touching.get(key) ?? []));
    const joined = new Set(
      [...near].filter((other) => areAlike(task, other)).map((other) => this.#groups.get(other.id) ?? []),
    );
    const members = [task, ...[...joined].flat()].sort((a, b) => a.time - b.time || (a.id < b.id ? -1 : 1));
    for (const member of members) this.#groups.set(member.id, members);
    for (const key of keys) if (!this.#touching.get(key)?.push(task)) this.#touching.set(key, [task]);
    this.#count += 1 - joined.size;
    return members.map((member) => member.id);
  }
}

/**
 * Mined tasks are alike if one rewrites lines that the other had just added, or if most of their changed lines match.
 * Synthetic ones are if they change the same line. An undone fix is like the task that was mined from its commit.
 */
function areAlike(a: Footprint, b: Footprint): boolean {
  if (a.commit !== undefined && a.commit === b.commit) return true;
  if (a.sites || b.sites) return shared(a.sites ?? [], b.sites ?? []) > 0;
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
