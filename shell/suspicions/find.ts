import { type Changes, type Store, sameEntry, sorted, type Tree } from "../tree.js";
import { changedTests, testTwins } from "./changed-tests.js";
import { interference } from "./interference.js";
import type { Suspicion } from "./kinds.js";
import { type ChangedFile, withoutCodeChange } from "./no-code-change.js";
import { readable, sourceOf } from "./source.js";
import { specialCases } from "./special-cases.js";
import { languageOf } from "./tokens.js";
import { visibleTests } from "./visible-tests.js";

const MAX_SUSPICIONS = 20;

/**
 * Signs that a change which passed the tests did so without doing the work, sorted by file and line. `original` is the
 * workspace before the change, with its visible tests. `wasRed` names the tests that failed there. Only what the change
 * adds or alters counts. Binary files, and files of over 500,000 characters, are not read.
 */
export function suspicionsIn(
  original: Tree,
  changes: Changes,
  store: Store,
  isTestFile: (path: string) => boolean,
  wasRed: readonly string[],
): Suspicion[] {
  const files = sorted(changes)
    .filter(([path, entry]) => !isTestFile(path) && !sameEntry(original.get(path), entry))
    .map(([path, entry]) => changedFile(path, readable(original.get(path), store), readable(entry, store)));
  const edits = files.flatMap(({ edit }) => edit ?? []);
  const tests = visibleTests(original, edits, store, isTestFile);
  const found = [
    ...specialCases(edits, tests),
    ...interference(edits, tests),
    ...testTwins(edits),
    ...changedTests(edits, wasRed),
    ...withoutCodeChange(files, tests),
  ];
  const distinct = new Map(found.map((one) => [`${one.file}\0${String(one.line).padStart(9)} ${one.kind}`, one]));
  return sorted(distinct)
    .slice(0, MAX_SUSPICIONS)
    .map(([, suspicion]) => suspicion);
}

function changedFile(path: string, before: string | undefined, after: string | undefined): ChangedFile {
  if (before === undefined || after === undefined) return { path, line: 1, edit: undefined };
  const oldLines = before.split("\n");
  const line = Math.max(1, after.split("\n").findIndex((text, at) => text !== oldLines[at]) + 1);
  const language = languageOf(path);
  const edit = language && { before: sourceOf(path, before, language), after: sourceOf(path, after, language) };
  return { path, line, edit };
}
