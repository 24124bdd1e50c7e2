import { constantIn } from "./branches.js";
import { type Code, startsLine, statementAt, within } from "./code.js";
import { append } from "./source.js";
import { literalOf, spelled } from "./tokens.js";

/** What a function returns, if it starts by returning a constant. */
export function constantResult(code: Code, body: number, named: ReadonlyMap<string, string>) {
  let span = statementAt(code, body, code.text(body - 1) === "=>" && code.text(body) !== "{" ? [","] : []);
  // The result may be given a name first, and Go and Rust programs may silence "unused parameter".
  const isPreamble = (text: string) =>
    /^(let )?_[=,]/.test(text) || named.has(/^(?:\w+ )?(\w+):?=/.exec(text)?.[1] ?? "");
  for (let skipped = 0; skipped < 4 && isPreamble(spelled(within(code, span))); skipped++)
    span = statementAt(code, span.end + (code.text(span.end) === ";" ? 1 : 0));
  const isExpression =
    (code.language === "rust" && code.text(span.end) === "}") ||
    (code.text(body - 1) === "=>" && code.text(body) !== "{") ||
    (code.language === "python" && !startsLine(code, body));
  if (code.text(span.start) !== "return" && !isExpression) return undefined;
  const text = spelled(within(code, span));
  const value = named.get(text.replace(/^return /, ""));
  const literals = value === undefined ? constantIn(code, span) : [value];
  if (!literals || (literals.length === 0 && !/^(return )?(true|false)$/i.test(text))) return undefined;
  return { literals, text, line: code.line(span.start) };
}

/** The names that are assigned once in the file, and to one literal. */
export function namedLiterals(code: Code): Map<string, string> {
  const values = new Map<string, (string | undefined)[]>();
  for (const [at, { type, text }] of code.tokens.entries()) {
    if (type !== "word" || !/^(?:[:+-]?=|\+\+)$/.test(code.text(at + 1))) continue;
    const value = code.tokens[at + 2];
    const isWhole = code.text(at + 3) === ";" || startsLine(code, at + 3);
    append(values, text, value && isWhole ? literalOf(value) : undefined);
  }
  return new Map(
    [...values].flatMap(([name, [value, ...others]]) => (value && others.length === 0 ? [[name, value]] : [])),
  );
}
