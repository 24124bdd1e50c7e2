import { type Language, type Token, tokensOf } from "./tokens.js";

/** A file's tokens without its comments and docstrings, and how its brackets nest. Places are indexes into `tokens`. */
export interface Code {
  readonly language: Language;
  readonly tokens: readonly Token[];
  /** Comments and docstrings. */
  readonly comments: readonly Token[];
  /** The token's text, or "" outside the file. */
  text(at: number): string;
  line(at: number): number;
  /** The place of the bracket that pairs with this one. Any other token gives its own place. */
  partner(at: number): number;
  /** The place of the innermost bracket that is open here, or -1. */
  parent(at: number): number;
}

/** The tokens from `start` up to, and without, `end`. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export function parse(text: string, language: Language): Code {
  const all = tokensOf(text, language);
  const tokens: Token[] = [];
  const comments: Token[] = [];
  let depth = 0;
  for (const [at, token] of all.entries()) {
    if (isOpener(token.text)) depth++;
    if (isCloser(token.text)) depth--;
    const next = all[at + 1];
    const isAlone = token.indent !== undefined && (next?.type === "comment" || !next || next.indent !== undefined);
    const isDocstring = language === "python" && token.type === "string" && depth <= 0 && isAlone;
    (token.type === "comment" || (isDocstring && tokens.at(-1)?.text !== "\\") ? comments : tokens).push(token);
  }
  return codeOf(tokens, comments, language);
}

export function codeOf(tokens: readonly Token[], comments: readonly Token[], language: Language): Code {
  const partners = new Map<number, number>();
  const open: number[] = [];
  const parents = tokens.map(({ text }, at) => {
    const opener = isCloser(text) ? open.pop() : undefined;
    if (opener !== undefined) partners.set(opener, at).set(at, opener);
    const parent = open.at(-1) ?? -1;
    if (isOpener(text)) open.push(at);
    return parent;
  });
  return {
    language,
    tokens,
    comments,
    text: (at) => tokens[at]?.text ?? "",
    line: (at) => tokens[at]?.line ?? 1,
    partner: (at) => partners.get(at) ?? at,
    parent: (at) => parents[at] ?? -1,
  };
}

export const isOpener = (text: string): boolean => text === "(" || text === "[" || text === "{";
export const isCloser = (text: string): boolean => text === ")" || text === "]" || text === "}";
export const startsLine = (code: Code, at: number): boolean => code.tokens[at]?.indent !== undefined;

/** No search looks at more tokens than this, which keeps the whole analysis linear. */
const REACH = 200;

/** The first place from `start` that `stops`, or that closes the bracket around it. Nested brackets are stepped over. */
export function forward(code: Code, start: number, stops: (text: string, at: number) => boolean): number {
  let at = start;
  for (let steps = 0; steps < REACH && at < code.tokens.length; steps++) {
    if (isCloser(code.text(at)) || stops(code.text(at), at)) break;
    at = code.partner(at) + 1;
  }
  return at;
}

/** Where the expression that ends before `end` starts: after a token that `stops`, or after an open bracket. */
export function backward(code: Code, end: number, stops: (text: string, at: number) => boolean): number {
  let at = end - 1;
  for (let steps = 0; steps < REACH && at >= 0; steps++) {
    if (isOpener(code.text(at)) || stops(code.text(at), at)) break;
    at = code.partner(at) - 1;
  }
  return at + 1;
}

/** The statement that starts here, or the first one of the block that starts here. */
export function statementAt(code: Code, place: number, separators: readonly string[] = []): Span {
  const start = code.text(place) === "{" ? place + 1 : place;
  const isBreak = (at: number) =>
    at > start && startsLine(code, at) && !CONTINUES.test(code.text(at)) && !CONTINUES.test(code.text(at - 1));
  return { start, end: forward(code, start, (text, at) => text === ";" || separators.includes(text) || isBreak(at)) };
}

const CONTINUES = /^(?:[.?+*/%|&=\\-]|&&|\|\||\?[.?]|[=!]==?)$/;

/** The span's tokens, or none if there are more than REACH. */
export const within = (code: Code, { start, end }: Span): Token[] =>
  end - start > REACH ? [] : code.tokens.slice(start, end);
