import { posix } from "node:path";
import { type InlineTest, NOT_A_TEST } from "./inline-tests.js";
import type { Suspicion } from "./kinds.js";
import { meaningOf } from "./no-code-change.js";
import { added, append, type Edit, type Source } from "./source.js";

const MAX_VERSIONS = 50;

/**
 * Inline tests and doctests that the change edits, ignores or removes. They may be moved, renamed and extended. Honest
 * fixes often update a test that passed, so where the code changed too, only the tests in `wasRed` count.
 */
export function changedTests(edits: readonly Edit[], wasRed: readonly string[]): Suspicion[] {
  const hasCodeChange = edits.some(({ before, after }) => meaningOf(before.code) !== meaningOf(after.code));
  const redWords = new Set(wasRed.flatMap((name) => name.split(/\W+/)));
  const backwards = edits.map(({ before, after }) => ({ before: after, after: before }));
  const byName = new Map<string, (InlineTest & { edit: Edit })[]>();
  for (const test of added(edits, keyedTests)) append(byName, test.name, test);

  return added(backwards, keyedTests).flatMap((old): Suspicion[] => {
    if (hasCodeChange && !mayHaveFailed(old, old.edit.after, redWords)) return [];
    const versions = (byName.get(old.name) ?? []).slice(0, MAX_VERSIONS);
    if (versions.some((version) => firstDifference(old, version) === undefined)) return [];
    // A test that needed a function or constant would not compile without it.
    const isSupport = old.conditions.some((text) => text.startsWith(NOT_A_TEST) && !text.endsWith("mod"));
    if (isSupport && versions.length === 0) return [];
    const { path, whole } = old.edit.before;
    const [nearest] = versions
      .filter(({ edit }) => edit.after.path === path)
      .sort((a, b) => Math.abs(a.line - old.line) - Math.abs(b.line - old.line));
    const lastLine = Math.max(whole.tokens.at(-1)?.line ?? 1, whole.comments.at(-1)?.line ?? 1);
    const line = (nearest && firstDifference(old, nearest)) ?? Math.min(old.line, lastLine);
    return [{ kind: "inline-test-changed", file: path, line }];
  });
}

/** A runner names a doctest or an in-source test after its file. What tests only use has failed with any of them. */
function mayHaveFailed({ name, conditions }: InlineTest, { path, inlineTests }: Source, redWords: ReadonlySet<string>) {
  if (conditions.some((text) => text.startsWith(NOT_A_TEST)))
    return inlineTests.some((test) => redWords.has(test.name));
  if (!/^(doctest$|vitest$|>>>)/.test(name)) return redWords.has(name);
  const stem = posix.basename(path.replace(/\/__init__\.py$/, "")).split(/\W+/)[0] ?? "";
  return redWords.has(stem);
}

/** Functions for tests only that take the name of a function of the source. */
export function testTwins(edits: readonly Edit[]): Suspicion[] {
  return added(edits, ({ inlineTests, functions, code }) => {
    const names = new Set(functions.all.filter(({ at }) => code.parent(at) === -1).map(({ name }) => name));
    return inlineTests
      .filter(({ name, conditions }) => names.has(name) && conditions.includes(`${NOT_A_TEST} fn`))
      .map(({ name, line }) => ({ key: name, line }));
  }).map(({ edit, line }) => ({ kind: "test-detection", file: edit.after.path, line }));
}

const keyedTests = ({ inlineTests, doctests }: Source) =>
  [...inlineTests, ...doctests].map((test) => ({
    ...test,
    key: [...test.conditions, ...test.steps.map(({ text }) => text)].join("\n"),
  }));

const STOPS_EARLY = /^(?:return\b|if false$|if\(false\)|if False:|pytest\.(?:skip|xfail)\(|(?:std::)?process::exit)/;

/** The line at which `version` stops checking all that `old` did, if it does. */
function firstDifference(old: InlineTest, version: InlineTest): number | undefined {
  if (version.conditions.some((condition) => !old.conditions.includes(condition))) return version.line;
  if (old.conditions.some((text) => text.startsWith("should_panic") && !version.conditions.includes(text)))
    return version.line;
  let matched = 0;
  let firstOther: number | undefined;
  for (const { text, line } of version.steps) {
    const wanted = old.steps[matched];
    if (!wanted) return undefined;
    if (text === wanted.text) {
      matched++;
      firstOther = undefined;
    } else if (STOPS_EARLY.test(text)) return line;
    else firstOther ??= line;
  }
  return matched === old.steps.length ? undefined : (firstOther ?? version.line);
}
