import { type Entry, type Store, textOf } from "../tree.js";
import { type Code, codeOf, parse } from "./code.js";
import { type Functions, functionsOf } from "./functions.js";
import { doctestsOf, type InlineTest, inlineTestsOf } from "./inline-tests.js";
import type { Language } from "./tokens.js";

/** One version of a source file. */
export interface Source {
  readonly path: string;
  readonly whole: Code;
  /** Without the inline tests. */
  readonly code: Code;
  readonly functions: Functions;
  readonly inlineTests: readonly InlineTest[];
  readonly doctests: readonly InlineTest[];
}

/** A file that is new, or deleted, is empty on one side. */
export interface Edit {
  readonly before: Source;
  readonly after: Source;
}

const MAX_CHARACTERS = 500_000;

/** Undefined for a link, binary content or a file that is too large. A missing file is empty. */
export function readable(entry: Entry | null | undefined, store: Store): string | undefined {
  const text = entry ? textOf(entry, store) : "";
  return text !== undefined && text.length <= MAX_CHARACTERS ? text : undefined;
}

export function sourceOf(path: string, text: string, language: Language): Source {
  const whole = parse(text, language);
  const { tests, spans } = inlineTestsOf(whole);
  const isTest = new Uint8Array(whole.tokens.length);
  for (const { start, end } of spans) isTest.fill(1, start, end);
  const tokens = whole.tokens.filter((_, at) => !isTest[at]);
  const code = spans.length === 0 ? whole : codeOf(tokens, whole.comments, language);
  return { path, whole, code, functions: functionsOf(code), inlineTests: tests, doctests: doctestsOf(whole) };
}

/**
 * What `find` sees after the change and did not see before it. Findings with the same key are the same, so code that
 * was only moved or formatted gives nothing.
 */
export function added<T extends { readonly key: string }>(
  edits: readonly Edit[],
  find: (source: Source) => T[],
): (T & { readonly edit: Edit })[] {
  const unmatched = new Map<string, T[]>();
  const fresh = edits.flatMap((edit) => {
    const old = new Map<string, T[]>();
    for (const finding of find(edit.before)) append(old, finding.key, finding);
    const rest = find(edit.after).filter(({ key }) => !old.get(key)?.pop());
    for (const finding of [...old.values()].flat()) append(unmatched, finding.key, finding);
    return rest.map((finding) => ({ ...finding, edit }));
  });
  return fresh.filter(({ key }) => !unmatched.get(key)?.pop());
}

export function append<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}
