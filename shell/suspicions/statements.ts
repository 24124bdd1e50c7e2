import type { Code } from "./code.js";
import { spelled, type Token } from "./tokens.js";

/** A line of code, with its continuation lines, in one spelling: double quotes, and no optional space. */
export interface Statement {
  /** The place of its first token. */
  readonly at: number;
  readonly line: number;
  readonly text: string;
  /** The same, with a NUL for each character inside a string or a regular expression. */
  readonly masked: string;
}

/** Statements are cut to these sizes, so that no pattern has much to search. */
const MAX_TOKENS = 60;
const MAX_TOKEN_LENGTH = 80;

export function statementsOf(code: Code): Statement[] {
  const starts: number[] = [];
  for (const [at, { indent }] of code.tokens.entries()) {
    const continues = /^[([]$/.test(code.text(code.parent(at))) || /^[.)\]]$/.test(code.text(at));
    const last = starts.at(-1);
    if (last === undefined || at - last >= MAX_TOKENS || (indent !== undefined && !continues)) starts.push(at);
  }
  const cut = ({ text }: Token) => text.slice(0, MAX_TOKEN_LENGTH);
  const mask = (token: Token) =>
    token.type === "string" || token.type === "regex" ? '"'.padEnd(cut(token).length, "\0") : cut(token);
  return starts.map((at, number) => {
    const tokens = code.tokens.slice(at, starts[number + 1]);
    return { at, line: code.line(at), text: spelled(tokens, cut), masked: spelled(tokens, mask) };
  });
}

/** The text of the pattern's first match, unless that starts inside a string. */
export function matchIn({ text, masked }: Statement, pattern: RegExp): string | undefined {
  const match = pattern.exec(text);
  return match && masked[match.index] !== "\0" ? match[0] : undefined;
}
