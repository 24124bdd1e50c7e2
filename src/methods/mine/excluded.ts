import { failuresIn, namesOf } from "../../../shell/reports/result.js";
import { Reading } from "../../../shell/verdict.js";
import type { RecordOf } from "../../record/record.js";
import { listed } from "../../record/words.js";
import { readOr } from "../../report/source.js";
import { count } from "../../report/text.js";

/** Warns of the tests that kept tasks exclude, as they fail with the commit's own change too. */
export function excludedWarnings({ events, blobs }: RecordOf, kept: readonly string[]): string[] {
  // Of a commit's readings with its reference, the last is the one that its task was made from.
  const readings = new Map(
    events.flatMap(({ type, key = "", data }) => {
      const id = /^mine\/([^/]+)\/(?:locked\/)?[^/]+\/reading$/.exec(key)?.[1];
      return type === "tree.read" && id ? [[id, data.reading] as const] : [];
    }),
  );
  const excluded = kept
    .flatMap((id) => readings.get(id) ?? [])
    .map((reading) =>
      readOr(
        () => namesOf(failuresIn(blobs.getDoc(reading, Reading))),
        () => [],
      ),
    )
    .filter((names) => names.length > 0);
  if (excluded.length === 0) return [];
  return [
    `In ${count(excluded.length, "task")}, tests that fail with the commit's own change too are excluded: ${listed([...new Set(excluded.flat())], 3)}. They count for nothing, but the agent sees them fail. Usual causes are a set-up that lacks a package, and a test that expects its folder's name, which here is /workspace. After a change of --setup, mine into a new folder: kept tasks stay as they are.`,
  ];
}
