import { createRequire } from "node:module";
import type { Node, Parser } from "@vscode/tree-sitter-wasm";
import { languageOf } from "../../../shell/suspicions/tokens.js";

export type { Node };

/** Larger files are generated or bundled. */
const MAX_SOURCE = 1_000_000;

const require = createRequire(import.meta.url);
const parsers = new Map<string, Promise<Parser>>();
let runtime: Promise<typeof import("@vscode/tree-sitter-wasm")> | undefined;

async function loadRuntime() {
  const loaded: typeof import("@vscode/tree-sitter-wasm") = require("@vscode/tree-sitter-wasm");
  await loaded.Parser.init();
  return loaded;
}

async function loadParser(grammar: string): Promise<Parser> {
  runtime ??= loadRuntime();
  const { Parser: NewParser, Language } = await runtime;
  const language = await Language.load(require.resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`));
  return new NewParser().setLanguage(language);
}

function grammarOf(path: string): string | undefined {
  const language = languageOf(path);
  if (language !== "js") return language;
  return path.endsWith(".tsx") ? "tsx" : /\.[cm]?ts$/.test(path) ? "typescript" : "javascript";
}

/**
 * Gives what `read` finds in a file of JavaScript, TypeScript, Python, Go or Rust, and nothing for any other file. The
 * nodes are freed when it returns.
 */
export async function readSyntax<T>(path: string, text: string, read: (root: Node) => T[]): Promise<T[]> {
  const grammar = grammarOf(path);
  if (!grammar || text.length > MAX_SOURCE) return [];
  const parser = parsers.get(grammar) ?? loadParser(grammar);
  parsers.set(grammar, parser);
  const tree = (await parser).parse(text);
  try {
    return tree ? read(tree.rootNode) : [];
  } finally {
    tree?.delete();
  }
}

export const childrenOf = (node: Node | null | undefined): Node[] =>
  node?.namedChildren.filter((child) => child !== null) ?? [];

export const descendantsOf = (node: Node, types: readonly string[]): Node[] =>
  node.descendantsOfType([...types]).filter((each) => each !== null);

export const isComment = (node: Node | null | undefined): boolean => node?.type.endsWith("comment") ?? false;
