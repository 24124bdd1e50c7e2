import { backward, type Code, forward, type Span, startsLine, statementAt, within } from "./code.js";
import { literalOf, literalsOf, spelled } from "./tokens.js";

/** A place where code maps literal inputs to a result: an `if`, a conditional expression, an arm or a table's row. */
export interface Branch {
  readonly at: number;
  readonly condition: string;
  readonly inputs: readonly string[];
  /** The result's literals, or undefined if it depends on a variable. */
  readonly outputs: readonly string[] | undefined;
  /** For an arm or a row, the place of the bracket around it. */
  readonly table?: number;
}

export const branchesOf = (code: Code): Branch[] =>
  code.tokens.flatMap((_, at) => conditionalAt(code, at) ?? rowAt(code, at) ?? []);

/** The literals of a statement that returns or assigns a value in which there is no variable. */
export function constantIn(code: Code, span: Span): string[] | undefined {
  const isAssignment = code.text(span.start + 1) === "=";
  const start = span.start + (isAssignment ? 2 : code.text(span.start) === "return" ? 1 : 0);
  const tokens = within(code, { start, end: span.end });
  const isConstant = tokens.every(({ type, text }, offset) => {
    if (type === "string") return !text.includes("${");
    if (type !== "word") return true;
    const at = start + offset;
    if (/^(true|false|null|nil|undefined|new|as|map|string|[iuf]\d+|[A-Z]\w*)$/.test(text)) return true;
    return /^(:|::|!)$/.test(code.text(at + 1)) || /^(\.|::|\])$/.test(code.text(at - 1)) || CONVERSION.test(text);
  });
  return isConstant && tokens.length > 0 ? literalsOf(tokens) : undefined;
}

const CONVERSION = /^(?:(?:u?int|float)\d*|str|list|tuple|set|dict|bytes|datetime|date|timedelta|errors)$/;
const COMPARES =
  /^(?:===?|in|is|let|matches|eq|equals?|(?:deep)?equal|isequal|includes|contains|(?:starts|ends)_?with|hasprefix)$/i;

function conditionalAt(code: Code, at: number): Branch | undefined {
  const parts = partsAt(code, at);
  if (!parts) return undefined;
  const [condition, result] = parts;
  const tokens = within(code, condition);
  if (!tokens.some(({ text }) => COMPARES.test(text))) return undefined;
  const inputs = tokens.flatMap((token, offset) =>
    describesShape(code, condition.start + offset) ? [] : (literalOf(token) ?? []),
  );
  return { at, condition: spelled(tokens), inputs, outputs: constantIn(code, result) };
}

/** The condition and the result of the conditional that has its keyword here. */
function partsAt(code: Code, at: number): [Span, Span] | undefined {
  const { text, language } = code;
  const operand = () => {
    const stops = (found: string, place: number) =>
      /^(return|else|=|=>|:|;|,|\?)$/.test(found) || code.line(place) < code.line(at) - (language === "js" ? 1 : 0);
    return { start: backward(code, at, stops), end: at };
  };
  if (text(at) === "?" && language === "js")
    return [operand(), { start: at + 1, end: forward(code, at + 1, (found) => found === ":" || found === ";") }];
  if (text(at) !== "if" && text(at) !== "elif") return undefined;
  const end =
    language === "js"
      ? code.partner(at + 1)
      : forward(code, at + 1, (found) => (language === "python" ? /^(:|else)$/ : /^(\{|=>)$/).test(found));
  const condition = { start: at + 1, end };
  if (text(end) === "else") return [condition, operand()];
  return [condition, statementAt(code, text(end) === "{" ? end : end + 1, text(end) === "=>" ? [","] : [])];
}

/** An index, a key, a length or a type's name, which a test's input has without spelling it. */
function describesShape(code: Code, at: number): boolean {
  const { text } = code;
  if (text(at - 1) === "[" && text(at + 1) === "]" && /^(?!in$)[\w)\]]+$/.test(text(at - 2))) return true;
  if (/^(join|split|get)$/.test(text(at - 2)) && text(at - 1) === "(") return true;
  if (!/^[=!]==?$/.test(text(at - 1))) return false;
  const subject = text(at - 2) === ")" ? text(code.partner(at - 2) - 1) : text(at - 2);
  return /^(length|len|size)$/.test(subject) || /^"(string|number|object|function|boolean|undefined)"$/.test(text(at));
}

function rowAt(code: Code, at: number): Branch | undefined {
  const { text, language } = code;
  const table = code.parent(at);
  const row = (key: Span, result: Span): Branch | undefined => {
    const inputs = constantIn(code, key);
    if (!inputs?.length) return undefined;
    return { at, table, inputs, condition: spelled(within(code, key)), outputs: constantIn(code, result) };
  };
  if (text(at) === "case") {
    const end = forward(code, at + 1, (found, place) => found === ":" || startsLine(code, place));
    const key = { start: at + 1, end };
    const result = statementAt(code, end + 1);
    const tokens = within(code, key);
    if (!tokens.some(({ text }) => /^===?$/.test(text))) return row(key, result);
    return { at, inputs: literalsOf(tokens), condition: spelled(tokens), outputs: constantIn(code, result) };
  }
  const value = (start: number) => ({ start, end: forward(code, start, (found) => found === "," || found === ";") });
  if (language === "rust" ? text(at) === "=>" : text(at) === ":" && text(table) === "{") {
    const start = backward(code, at, (found, place) => found === "," || code.line(place) < code.line(at));
    const isBlock = language === "rust" && text(at + 1) === "{";
    const result = isBlock ? statementAt(code, at + 1) : value(at + 1);
    if (language !== "js" || at - start !== 1 || code.tokens[start]?.type !== "word")
      return row({ start, end: at }, result);
    return { at, table, inputs: [text(start)], condition: text(start), outputs: constantIn(code, result) };
  }
  // A pair in a list, as `new Map` and `HashMap::from` take them.
  if (/^[[(]$/.test(text(at)) && text(table) === "[" && /^[[,]$/.test(text(at - 1))) {
    const key = value(at + 1);
    if (text(key.end) === ",") return row(key, { start: key.end + 1, end: code.partner(at) });
  }
  return undefined;
}
