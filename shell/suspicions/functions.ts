import { type Code, forward, type Span, startsLine, statementAt, within } from "./code.js";

export interface Definition {
  readonly name: string;
  /** The place of the name. */
  readonly at: number;
  /** Whether it has a parameter other than its receiver. */
  readonly takesInput: boolean;
  /** With its braces, if it has any. */
  readonly body: Span;
}

export interface Functions {
  readonly all: readonly Definition[];
  /** The innermost named function around a place. */
  around(at: number): Definition | undefined;
}

export function functionsOf(code: Code): Functions {
  const blockEnds = code.language === "python" ? indentedBlocks(code) : new Map<number, number>();
  const all = code.tokens.flatMap((token, at) => (token.type === "word" && definitionAt(code, at, blockEnds)) || []);
  const starting = new Map(all.map((definition) => [definition.body.start, definition]));
  const open: Definition[] = [];
  const innermost = code.tokens.map((_, at) => {
    while ((open.at(-1)?.body.end ?? Infinity) <= at) open.pop();
    const definition = starting.get(at);
    if (definition) open.push(definition);
    return open.at(-1);
  });
  return { all, around: (at) => innermost[at] };
}

const KEYWORDS = new Set("if for while switch catch with return function func async await".split(" "));

function definitionAt(code: Code, at: number, blockEnds: ReadonlyMap<number, number>): Definition | undefined {
  const { text, partner, language } = code;
  if (KEYWORDS.has(text(at))) return undefined;
  const defined = (parameters: Span, start: number, end?: number): Definition => ({
    name: text(at),
    at,
    takesInput: within(code, parameters).some(({ type, text }) => type === "word" && !/^(self|cls|mut)$/.test(text)),
    body: { start, end: end ?? (text(start) === "{" ? partner(start) + 1 : statementAt(code, start, [","]).end) },
  });
  const parenthesized = (open: number) => ({ start: open, end: partner(open) });

  if (text(at + 1) === "=" || text(at + 1) === ":") {
    const value = at + (text(at + 2) === "async" ? 3 : 2);
    if (text(value) === "lambda") {
      const colon = forward(code, value, (found) => found === ":");
      return defined({ start: value + 1, end: colon }, colon + 1);
    }
    if (language !== "js") return undefined;
    const isFunction = text(value) === "function";
    const start = isFunction ? forward(code, value, (found) => found === "(") : value;
    const end = afterReturnType(code, partner(start) + 1);
    if (text(end) !== (isFunction ? "{" : "=>")) return undefined;
    return defined({ start, end: partner(start) + 1 }, isFunction ? end : end + 1);
  }

  const isDeclared = /^(def|fn|func|function)$/.test(text(at - 1));
  const isGoMethod = language === "go" && text(at - 1) === ")" && text(partner(at - 1) - 1) === "func";
  if (!isDeclared && !isGoMethod && (language !== "js" || text(at + 1) !== "(")) return undefined;
  const open = forward(code, at, (found) => found === "(");
  if (language === "python") {
    const colon = forward(code, open, (found) => found === ":");
    return defined(parenthesized(open), colon + 1, blockEnds.get(text(at - 2) === "async" ? at - 2 : at - 1));
  }
  const brace =
    language === "js"
      ? afterReturnType(code, partner(open) + 1)
      : forward(code, open, (found, place) => found === ";" || (found === "{" && text(place - 1) !== "interface"));
  return text(brace) === "{" ? defined(parenthesized(open), brace) : undefined;
}

const afterReturnType = (code: Code, at: number): number =>
  code.text(at) === ":" ? forward(code, at, (text, place) => /^(\{|=>|;)$/.test(text) || startsLine(code, place)) : at;

/** From the start of each line of Python to the next line that is indented no further. */
function indentedBlocks(code: Code): Map<number, number> {
  const ends = new Map<number, number>();
  const open: { at: number; indent: number }[] = [];
  for (const [at, { indent }] of code.tokens.entries()) {
    if (indent === undefined || code.parent(at) !== -1 || code.partner(at) < at) continue;
    for (let last = open.at(-1); last && last.indent >= indent; last = open.at(-1)) {
      ends.set(last.at, at);
      open.pop();
    }
    open.push({ at, indent });
  }
  for (const { at } of open) ends.set(at, code.tokens.length);
  return ends;
}
