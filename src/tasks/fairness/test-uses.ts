import { languageOf, type Token, tokensOf } from "../../../shell/suspicions/tokens.js";
import { type Store, textOf } from "../../../shell/tree.js";
import type { TaskContent } from "../task.js";

/** What the new lines of a task's hidden files use. */
export interface TestUses {
  /** Every name, except those that the tests define for themselves. */
  readonly names: ReadonlySet<string>;
  /** The names that stand after a dot, as a key or a keyword argument, or in quotes. */
  readonly members: ReadonlySet<string>;
  /** The names of keyword arguments. */
  readonly keywords: ReadonlySet<string>;
  /** The strings and patterns, and the lines of expected output. */
  readonly texts: readonly string[];
}

const DEFINERS = new Set(["def", "class", "func", "fn", "function", "struct", "let", "const", "var"]);

export function usesOfTests({ hidden, workspace }: TaskContent, store: Store): TestUses {
  const names = new Set<string>();
  const members = new Set<string>();
  const keywords = new Set<string>();
  const texts: string[] = [];
  for (const [path, entry] of hidden) {
    const text = textOf(entry, store) ?? "";
    const old = new Set(textOf(workspace.get(path), store)?.split("\n"));
    const lines = text.split("\n");
    const language = languageOf(path);
    if (!language) {
      texts.push(lines.filter((line) => !old.has(line)).join("\n"));
      continue;
    }
    const tokens = codeTokensOf(text, path);
    const isNew = ({ line, text: own }: Token) =>
      lines.slice(line - 1, line - 1 + own.split("\n").length).some((each) => !old.has(each));
    const isImport = (at: number) =>
      tokens.slice(at + 1, at + 4).some(({ text: next }) => next === "require" || next === "import");
    const own = new Set(
      tokens.flatMap((token, at) => (DEFINERS.has(tokens[at - 1]?.text ?? "") && !isImport(at) ? token.text : [])),
    );
    for (const [at, token] of tokens.entries()) {
      if (!isNew(token)) continue;
      const [before = "", after = ""] = [tokens[at - 1]?.text, tokens[at + 1]?.text];
      const isInList = ["(", ",", "{"].includes(before);
      const isKey = isInList && (language === "js" ? [":", ",", "}"] : ["=", ":"]).includes(after);
      const isMember = isKey || [".", "?.", "::"].includes(before);
      if (isInList && after === "=") keywords.add(token.text);
      if (token.type === "word" && isMember) members.add(token.text);
      if (token.type === "word" && (isMember || !own.has(token.text))) names.add(token.text);
      if (token.type !== "string" && token.type !== "regex") continue;
      const content = token.text.slice(1, -1);
      texts.push(content);
      // As in a path to import, or an attribute to patch.
      for (const name of /\s/.test(content) ? [] : (content.match(/[\w$]+/g) ?? []))
        for (const set of [names, members]) set.add(name);
    }
  }
  return { names, members, keywords, texts };
}

/** A file's tokens without its comments and docstrings, and with neighbouring strings joined. */
export function codeTokensOf(text: string, path: string): Token[] {
  const language = languageOf(path);
  const tokens = language ? tokensOf(text, language).filter(({ type }) => type !== "comment") : [];
  const kept: Token[] = [];
  let depth = 0;
  for (const [at, token] of tokens.entries()) {
    if (token.type === "mark") depth += Number("([{".includes(token.text)) - Number(")]}".includes(token.text));
    const startsLine = (each: Token | undefined) => !each || each.indent !== undefined;
    if (
      token.type === "string" &&
      language === "python" &&
      depth === 0 &&
      startsLine(token) &&
      startsLine(tokens[at + 1])
    )
      continue;
    const joinsAt = kept.length - (kept.at(-1)?.text === "+" ? 2 : 1);
    const first =
      token.type === "string" && (language === "python" || joinsAt < kept.length - 1) ? kept[joinsAt] : undefined;
    if (first?.type === "string")
      kept.splice(joinsAt, 2, { ...first, text: first.text.slice(0, -1) + token.text.slice(1) });
    else kept.push(token);
  }
  return kept;
}
