import { sorted } from "../../../shell/tree.js";
import { type Edit, edited, isCode, type Surface, surfaceOf, type Texts } from "../../harness/edits.js";
import { fingerprint } from "../../stats/draws.js";
import { total } from "../../stats/sums.js";
import type { LeakDetector } from "../../tasks/leaks.js";
import type { PromptCopies } from "../../tasks/prompt-copies.js";
import type { Sizes } from "./contract.js";
import type { Rejected } from "./decisions.js";

export interface Guards {
  readonly surfaces: readonly Surface[];
  readonly sizes: Sizes;
  readonly leaks: Pick<LeakDetector, "leakIn">;
  readonly prompts: Pick<PromptCopies, "isCopiedIn">;
  /** The `normalisedHash` of the starting harness and of every candidate that has run. */
  readonly tried: ReadonlySet<string>;
}

type Screened = { texts: Texts } | Rejected;

export const mayEdit = (path: string, texts: Texts, surfaces: readonly Surface[]): boolean =>
  surfaces.some((surface) => surface === surfaceOf(path, texts));

/** A hash for finding duplicates. It ignores spacing and, outside code, letter case. */
export const normalisedHash = (texts: Texts): string =>
  fingerprint(
    sorted(texts).map(([path, text]) => [
      path,
      (isCode(path) ? text : text.toLowerCase()).replaceAll(/\s+/g, " ").trim(),
    ]),
  );

/** The harness's texts after the edits, or why a guard rejects them. A guard that throws counts as a rejection. */
export function guarded(before: Texts, edits: readonly Edit[], guards: Guards): Screened {
  try {
    return screened(before, edits, guards);
  } catch (error) {
    return { fate: "guard-failed", detail: { code: "guard-threw", text: String(error).slice(0, 200) } };
  }
}

/** The guards that know nothing of the tasks. */
export function withinLimits(
  before: Texts,
  edits: readonly Edit[],
  { surfaces, sizes }: Pick<Guards, "surfaces" | "sizes">,
): Screened {
  const stray = edits.find(({ path }) => !mayEdit(path, before, surfaces));
  if (stray) return { fate: "undeclared-surface", detail: { code: "not-editable", text: stray.path.slice(0, 100) } };
  if (edits.length > sizes.edits) return { fate: "too-large", detail: { code: "too-many-edits", edits: edits.length } };
  const written = total(edits.map(newCharactersIn));
  if (written > sizes.change) return { fate: "too-large", detail: { code: "too-much-text", characters: written } };

  const after = edited(before, edits);
  if (!after.ok) return { fate: "malformed", detail: { code: "bad-edit", text: after.error } };
  const texts = after.value;
  if (sizeOf(texts) > Math.max(sizes.harness, sizeOf(before)))
    return { fate: "too-large", detail: { code: "harness-too-large", characters: sizes.harness } };
  return { texts };
}

/** An edit of a whole file repeats the lines that it keeps. */
function newCharactersIn(edit: Edit): number {
  const kept = new Set(edit.old.split("\n"));
  return edit.new
    .split("\n")
    .filter((line) => !kept.has(line))
    .join("\n").length;
}

function screened(before: Texts, edits: readonly Edit[], guards: Guards): Screened {
  const { leaks, prompts, tried } = guards;
  const checked = withinLimits(before, edits, guards);
  if ("fate" in checked) return checked;
  const { texts } = checked;
  if (tried.has(normalisedHash(texts))) return { fate: "duplicate", detail: { code: "tried" } };
  // Check the whole harness, so that a leaked answer cannot be assembled from pieces over several edits or rounds.
  const whole = (files: Texts) => [...files].flat().join("\n");
  const leak = leaks.leakIn(whole(texts), whole(before));
  if (leak) return { fate: "leak", detail: { code: "leak", text: leak } };
  return prompts.isCopiedIn(whole(texts), whole(before))
    ? { fate: "leak", detail: { code: "copies-prompt" } }
    : checked;
}

const sizeOf = (texts: Texts): number => total([...texts.values()].map((text) => text.length));
