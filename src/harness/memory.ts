import MiniSearch from "minisearch";
import { type Store, sorted } from "../../shell/tree.js";
import type { Knobs } from "./form.js";
import type { Harness } from "./harness.js";
import type { Note } from "./notes.js";

export const MAX_EPISODES = 20;

/** The notes that best match `query` (BM25), as many and as short as the knobs say. */
export function recall(notes: readonly Note[], query: string, { recallCount, compress }: Knobs): Note[] {
  return [...new Set([...matching(notes, query), ...notes])]
    .slice(0, recallCount)
    .map((note) => ({ ...note, text: compressed(note.text, compress) }));
}

/** Those that share a word with the query, the best match first (BM25). */
export function matching<T extends { readonly text: string }>(documents: readonly T[], query: string): T[] {
  if (documents.length === 0) return [];
  const index = new MiniSearch({ fields: ["text"] });
  index.addAll(documents.map(({ text }, id) => ({ id, text })));
  return index
    .search(query)
    .sort((a, b) => b.score - a.score || a.id - b.id)
    .flatMap(({ id }) => documents[id] ?? []);
}

/** Adds an episode note to a harness. Past MAX_EPISODES, the oldest notes that were added this way are removed. */
export function remember(harness: Harness, text: string, store: Store): Harness {
  const earlier = sorted(harness.files).flatMap(([path]) => REMEMBERED.exec(path)?.[1] ?? []);
  const pathOf = (number: number | string) => `notes/episode/remembered-${String(number).padStart(8, "0")}.md`;
  const files = new Map(harness.files).set(pathOf(Number(earlier.at(-1) ?? 0) + 1), { file: store.put(text) });
  for (const number of earlier.slice(0, -(MAX_EPISODES - 1))) files.delete(pathOf(number));
  return { ...harness, files };
}

export const REMEMBERED = /^notes\/episode\/remembered-(\d{8})\.md$/;

function compressed(text: string, level: Knobs["compress"]): string {
  if (level === "none") return text;
  const paragraph =
    text
      .replaceAll(/^#+ .*\n/gm, "")
      .trim()
      .split(/\n\s*\n/, 1)[0] ?? "";
  return level === "paragraph" ? paragraph : (/^.*?[.!?](?=\s)/s.exec(paragraph)?.[0] ?? paragraph);
}
