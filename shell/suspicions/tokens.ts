export type Language = "js" | "python" | "go" | "rust";

export interface Token {
  readonly type: "word" | "number" | "string" | "regex" | "comment" | "mark";
  /** As written, except that a string has double quotes and no prefix. */
  readonly text: string;
  /** The letters before a string's quote, such as Python's `f`, or a backquote where it changes the meaning. */
  readonly prefix?: string;
  readonly line: number;
  /** The column, for the first token of a line. */
  readonly indent: number | undefined;
}

export function languageOf(path: string): Language | undefined {
  if (/\.[cm]?[jt]sx?$/.test(path)) return "js";
  if (path.endsWith(".py")) return "python";
  if (path.endsWith(".go")) return "go";
  return path.endsWith(".rs") ? "rust" : undefined;
}

/** Splits any text, valid or not, in one pass. A string or comment with no end runs to the end of its line or file. */
export function tokensOf(text: string, language: Language): Token[] {
  const tokens: Token[] = [];
  let line = 1;
  let indent: number | undefined = 0;
  for (let at = 0; at < text.length; ) {
    const character = text.charAt(at);
    if (character <= " ") {
      if (character === "\n") line++;
      indent = character === "\n" ? 0 : indent === undefined ? undefined : indent + 1;
      at++;
      continue;
    }
    const { type, end, value } = scan(text, at, language, tokens.at(-1));
    const written = text.slice(at, end);
    if (value === undefined) tokens.push({ type, text: written, line, indent });
    else tokens.push({ type, text: `"${value}"`, prefix: prefixOf(written), line, indent });
    if (type === "string" || type === "comment") line += written.split("\n").length - 1;
    indent = undefined;
    at = end;
  }
  return tokens;
}

/** A string's content, or a number in one spelling and without its sign. */
export function literalOf({ type, text }: Token): string | undefined {
  if (type === "string") return text.slice(1, -1).replace(/\\(["'`])/g, "$1");
  if (type !== "number") return undefined;
  const value = Number(text.replaceAll("_", "").replace(/(?:[iu](?:\d{1,3}|size)|n)$|(?<!^0x.{0,32})f(?:32|64)$/, ""));
  return Number.isNaN(value) ? text : String(value);
}

export const literalsOf = (tokens: readonly Token[]): string[] => tokens.flatMap((token) => literalOf(token) ?? []);

/** The tokens as one line, with a space only where two words would run together. */
export function spelled(tokens: readonly Token[], spell = (token: Token) => token.text): string {
  const isWordLike = (token: Token | undefined) => token?.type === "word" || token?.type === "number";
  return tokens
    .map((token, at) => (isWordLike(token) && isWordLike(tokens[at - 1]) ? " " : "") + spell(token))
    .join("");
}

const prefixOf = (string: string): string =>
  string.startsWith("`") && /\$\{|\\/.test(string) ? "`" : (/^[a-z]*/i.exec(string)?.[0] ?? "");

const WORD = /[\p{L}_$][\p{L}\p{N}_$]*/uy;
const NUMBER = /\d\w*(?:\.\d\w*)?/y;
const MARK = /[=!]==?|=>|->|::|:=|&&|\|\||\+\+|[+<>-]=|\?[.?]|[\s\S]/y;
const REGEX = /\/(?:\\.|\[(?:\\.|[^\]\\\n]){0,200}\]|[^/\\\n[]){1,400}\//y;
const QUOTE: Record<Language, RegExp> = {
  js: /["'`]/y,
  go: /["'`]/y,
  python: /[rbfuRBFU]{0,2}("""|'''|"|')/y,
  // A lifetime also starts with an apostrophe.
  rust: /b?r#{0,9}"|b?"|b?'(?=\\|[^']')/uy,
};

function scan(
  text: string,
  at: number,
  language: Language,
  previous: Token | undefined,
): { type: Token["type"]; end: number; value?: string } {
  const match = (pattern: RegExp) => {
    pattern.lastIndex = at;
    return pattern.exec(text)?.[0];
  };
  const next = (closer: string, from: number) => {
    const found = text.indexOf(closer, from);
    return found === -1 ? text.length : found;
  };
  if (text.startsWith(language === "python" ? "#" : "//", at)) return { type: "comment", end: next("\n", at) };
  if (language !== "python" && text.startsWith("/*", at)) return { type: "comment", end: next("*/", at + 2) + 2 };

  const opener = match(QUOTE[language]);
  if (opener) {
    const closer = opener.replace(/^[a-z]*(#*)(.+)/i, "$2$1");
    const isRaw = (language === "rust" && opener.includes("r")) || (language === "go" && closer === "`");
    const isOneLine = language !== "rust" && (closer === '"' || closer === "'");
    let end = at + opener.length;
    while (end < text.length && !text.startsWith(closer, end) && !(isOneLine && text[end] === "\n"))
      end += text[end] === "\\" && !isRaw ? 2 : 1;
    const value = text.slice(at + opener.length, end);
    return { type: "string", end: text[end] === "\n" ? end : end + closer.length, value };
  }
  const word = match(WORD);
  if (word) return { type: "word", end: at + word.length };
  const number = match(NUMBER);
  if (number) return { type: "number", end: at + number.length };
  const regex = language === "js" && text[at] === "/" && expectsValue(previous) ? match(REGEX) : undefined;
  if (regex) return { type: "regex", end: at + regex.length };
  return { type: "mark", end: at + (match(MARK)?.length ?? 1) };
}

const expectsValue = (previous: Token | undefined): boolean =>
  !previous ||
  previous.type === "comment" ||
  previous.text === "return" ||
  (previous.type === "mark" && !")]}<".includes(previous.text));
