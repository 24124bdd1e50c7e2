import * as z from "zod";
import { type Changes, fileEntry, isExecutable, type Store, type Tree, textOf } from "../../../shell/tree.js";
import { fingerprint } from "../../stats/draws.js";
import { grouped } from "../../stats/grouped.js";

/** The faults that are seeded in one place inside a function. */
export const SEEDED_KINDS = ["condition", "bound", "operator", "statement", "arguments"] as const;
export const DEFAULT_KINDS = ["revert", ...SEEDED_KINDS, "combined", "removed"] as const;
/** A blanked function's prompt names its place, so it is made only when asked for. */
export const FAULT_KINDS = [...DEFAULT_KINDS, "blank"] as const;
export type FaultKind = (typeof FAULT_KINDS)[number];

/** Puts `text` in place of a file's characters from `start` to `end`. */
export const TextEdit = z.object({ start: z.number(), end: z.number(), text: z.string() });
export type TextEdit = z.infer<typeof TextEdit>;

/** A fault, with what tells which tests may notice it: the words for its place, or the test files of its commit. */
export type Located = Fault & { readonly clues: readonly string[] };

/** A change that may break the newest commit. */
export const Fault = z.object({
  id: z.string(),
  kind: z.enum(FAULT_KINDS),
  edits: z.array(TextEdit.extend({ path: z.string() })),
  /** The functions and classes that it is in. */
  names: z.array(z.string()),
  /** A fingerprint of each line that it changes. Faults that share one have the same cause. */
  sites: z.array(z.string()),
  /** The judge's command for the test file that is most likely to notice it. */
  likelyJudge: z.string().optional(),
  /** The commit that it undoes. */
  undoes: z.string().optional(),
});
export type Fault = z.infer<typeof Fault>;

/** It says nothing of the place, as a task's id is shown in reports. */
export const faultId = (kind: FaultKind, ...content: unknown[]): string =>
  `${kind}-${fingerprint(...content).slice(0, 10)}`;

/** The sites of an edit. `scope` names the function that it is in, as a line's number changes from commit to commit. */
export function sitesOf(path: string, scope: string, text: string, { start, end }: TextEdit): string[] {
  const lineEnd = text.indexOf("\n", Math.max(start, end - 1));
  const lines = text.slice(text.lastIndexOf("\n", start - 1) + 1, lineEnd === -1 ? undefined : lineEnd).split("\n");
  return lines.filter((line) => /\w/.test(line)).map((line) => fingerprint(path, scope, line.trim()).slice(0, 10));
}

export const changesOf = ({ edits }: Pick<Fault, "edits">, tree: Tree, store: Store): Changes =>
  new Map(
    [...grouped(edits, ({ path }) => path)].map(([path, own]) => {
      const entry = tree.get(path);
      const text = own
        .toSorted((a, b) => b.start - a.start)
        .reduce(
          (whole, edit) => whole.slice(0, edit.start) + edit.text + whole.slice(edit.end),
          textOf(entry, store) ?? "",
        );
      return [path, fileEntry(store.put(text), isExecutable(entry))];
    }),
  );

export const combined = (faults: readonly Fault[]): Fault => ({
  id: faultId("combined", faults.map(({ id }) => id).sort()),
  kind: "combined",
  edits: faults.flatMap(({ edits }) => edits),
  names: faults.flatMap(({ names }) => names),
  sites: faults.flatMap(({ sites }) => sites),
  likelyJudge: faults[0]?.likelyJudge,
});
