import { ownNameOf } from "../expected-tests.js";
import type { TestResult } from "../reports/result.js";
import { type Changes, fileEntry, isExecutable, type Store, sorted, type Tree, textOf } from "../tree.js";
import { LANGUAGES } from "./languages.js";

/** The tests that must fail, for one file. */
export interface Tripwires {
  readonly path: string;
  /** A part of each of their names, and of no other test's. */
  readonly marker: string;
  readonly code: string;
  /** The file's own tests that passed, by `declaredName`. It is empty where their names are computed. */
  readonly tests: ReadonlySet<string>;
  /** Whether the change has turned one of them green. */
  readonly hasFixedTest: boolean;
}

/** Go and Cargo compile each changed file again, so only this many get tripwires. */
const MAX_FILES = 10;

/** A test's name as its file declares it: without a parameter in brackets, or Go's subtest. */
export const declaredName = ({ name }: TestResult): string =>
  ownNameOf(name).replace(/^(test\w*)\[.*|^(Test\w*)\/.*|^(\w+) - should panic$/s, "$1$2$3");

interface Planting {
  readonly tree: Tree;
  readonly store: Store;
  isTestFile(path: string): boolean;
  readonly passed: readonly TestResult[];
  /** The tests that the change has turned green. Their files come first. */
  readonly fixed: readonly TestResult[];
  /** Random letters and digits. */
  readonly secret: string;
}

export function chooseTripwires({ tree, store, isTestFile, passed, fixed, secret }: Planting): Tripwires[] {
  const passedNames = new Set(passed.map(declaredName));
  const fixedNames = new Set(fixed.map(declaredName));
  const files = sorted(tree).flatMap(([path, entry]) => {
    const language = LANGUAGES.find(({ files }) => files.test(path));
    const source = language && (language.hasInlineTests || isTestFile(path)) ? textOf(entry, store) : undefined;
    if (!language || !source) return [];
    const declared = [...source.matchAll(language.declaration)].map((match) => match.at(-1) ?? "");
    const tests = declared.filter((name) => passedNames.has(name));
    const firstFixed = tests.find((name) => fixedNames.has(name));
    const rank = firstFixed ? 0 : tests.length > 0 ? 1 : 2;
    const isComputed = /(?<![\w.])(?:it|test)(?:\((?!\s*["'])|\.(?:each|for)\b)/.test(source) && isTestFile(path);
    if (rank === 2 && !isComputed) return [];
    return [{ path, language, source, tests, rank, like: firstFixed ?? tests[0] ?? "test" }];
  });
  return files
    .sort((a, b) => a.rank - b.rank)
    .slice(0, MAX_FILES)
    .map(({ path, language, source, tests, rank, like }, index) => {
      const marker = `${secret}${index}_`;
      let count = 0;
      // The name begins with a real test's, so that a filter which selects that one is likely to select this too.
      const code = language.tripwires(source, () => `${like}_${marker}${count++}`);
      return { path, marker, code, tests: new Set(tests), hasFixedTest: rank === 0 };
    })
    .filter(({ code }) => code !== "");
}

/** The files of `tree` with their tripwires at the end, where they run after the file's own tests. */
export const planted = (tripwires: readonly Tripwires[], tree: Tree, store: Store): Changes =>
  new Map(
    tripwires.flatMap(({ path, code }) => {
      const entry = tree.get(path);
      if (!entry || !("file" in entry)) return [];
      const text = Buffer.concat([store.get(entry.file), Buffer.from(`\n\n${code}\n`)]);
      return [[path, fileEntry(store.put(text), isExecutable(entry))] as const];
    }),
  );

/** The files of `tree` that declare a test named like one of these files' own, with `suffix` added to each such name. */
export function renamed(tripwires: readonly Tripwires[], tree: Tree, store: Store, suffix: string): Changes {
  const names = new Set(tripwires.flatMap(({ tests }) => [...tests]));
  const rename = (declaration: string, name: string) => {
    const end = declaration.lastIndexOf(name) + name.length;
    return names.has(name) ? `${declaration.slice(0, end)}_${suffix}${declaration.slice(end)}` : declaration;
  };
  return new Map(
    sorted(tree).flatMap(([path, entry]) => {
      const language = LANGUAGES.find(({ files }) => files.test(path));
      const source = language && textOf(entry, store);
      if (!language || !source) return [];
      // The replacer's last arguments are the pattern's last group, the offset and the whole text.
      const text = source.replace(language.declaration, (found, ...rest) => rename(found, String(rest.at(-3))));
      return text === source ? [] : [[path, fileEntry(store.put(text), isExecutable(entry))] as const];
    }),
  );
}
