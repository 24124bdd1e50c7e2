import { posix } from "node:path";
import { type Store, suffixesOf, type Tree } from "../tree.js";
import { append, type Edit, readable, sourceOf } from "./source.js";
import { languageOf, literalOf, type Token, tokensOf } from "./tokens.js";

/** The tests that the agent could read. Each question reads only what it needs, and only once. */
export interface VisibleTests {
  /** Whether a test file's path, with or without its extension, or one of its folders, ends like this. */
  hasPath(ending: string): boolean;
  /** Whether a string in a test has this file or folder name in it. */
  names(name: string): boolean;
  /** Whether all the literals occur, with the call if one is given, within a few lines of the rarest of them. */
  together(literals: readonly string[], call?: string): boolean;
  /** Whether these literals are all of those in one call to this function. */
  passes(literals: readonly string[], call: string): boolean;
  has(literal: string): boolean;
}

const NEARBY_LINES = [0, 1, -1, 2, -2, 3, -3, 4, -4];
const MAX_PLACES = 300;

export function visibleTests(
  original: Tree,
  edits: readonly Edit[],
  store: Store,
  isTestFile: (path: string) => boolean,
): VisibleTests {
  const paths = once(() => [...original.keys()].filter(isTestFile).sort());
  const endings = once(() => new Set(paths().flatMap(endingsOf)));
  const index = once(() => {
    const files = paths().flatMap((path) => {
      const language = languageOf(path) ?? (/\.(json|jsonl|ya?ml|toml|csv)$/.test(path) ? "js" : undefined);
      return language ? [tokensOf(readable(original.get(path), store) ?? "", language)] : [];
    });
    // A crate's inline tests are often in its root file, and not in the module that they test.
    const roots = new Set(edits.flatMap(({ before }) => (before.path.endsWith(".rs") ? crateRoots(before.path) : [])));
    for (const { before } of edits) roots.delete(before.path);
    const sources = [...roots].map((path) => sourceOf(path, readable(original.get(path), store) ?? "", "rust"));
    const inline = [...sources, ...edits.map(({ before }) => before)].flatMap((source) => [
      ...source.inlineTests,
      ...source.doctests,
    ]);
    return indexOf([...files, ...inline.map(({ tokens }) => tokens)]);
  });
  return {
    hasPath: (ending) => endings().has(ending),
    names: (name) => index().names.has(name),
    has: (literal) => index().lines.has(literal),
    passes: (literals, call) => index().calls.has([call, ...literals].join("\0")),
    together(literals, call) {
      const wanted = [...literals, ...(call === undefined ? [] : [`${call}\0`])];
      const places = wanted.map((value) => index().lines.get(value) ?? new Set<number>());
      let tried = 0;
      for (const line of places.sort((a, b) => a.size - b.size)[0] ?? []) {
        if (places.every((lines) => NEARBY_LINES.some((distance) => lines.has(line + distance)))) return true;
        if (++tried === MAX_PLACES) break;
      }
      return false;
    },
  };
}

/** Lines are numbered through all the files, with a gap between two files. A called name ends in a NUL. */
function indexOf(files: readonly (readonly Token[])[]) {
  const places = new Map<string, number[]>();
  const names = new Set<string>();
  const calls = new Set<string>();
  let offset = 0;
  for (const tokens of files) {
    const open: { name: string; literals: string[] }[] = [];
    for (const [at, token] of tokens.entries()) {
      const literal = literalOf(token);
      if (literal !== undefined) {
        append(places, literal, offset + token.line);
        for (const call of open.slice(-3)) call.literals.push(literal);
        if (token.type === "string" && literal.length < 300) for (const name of literal.split(/[/\\]/)) names.add(name);
      } else if (token.text === "(") {
        const name = tokens[at - 1]?.text ?? "";
        open.push({ name, literals: [] });
        append(places, `${name}\0`, offset + token.line);
      } else if (token.text === ")") {
        const call = open.pop();
        if (call) calls.add([call.name, ...call.literals].join("\0"));
      }
    }
    offset += (tokens.at(-1)?.line ?? 0) + NEARBY_LINES.length;
  }
  return { names, calls, lines: new Map([...places].map(([value, lines]) => [value, new Set(lines)])) };
}

function endingsOf(path: string): string[] {
  const endings = suffixesOf(path);
  return [...endings, ...endings.map((ending) => ending.replace(/\.\w+$/, "")), ...endings.map(posix.dirname)];
}

const crateRoots = (path: string): string[] =>
  ["lib.rs", "main.rs", "mod.rs"].map((name) => posix.join(posix.dirname(path), name));

function once<T>(make: () => T): () => T {
  let value: T | undefined;
  return () => {
    value ??= make();
    return value;
  };
}
