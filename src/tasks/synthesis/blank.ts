import type { Language } from "../../../shell/suspicions/tokens.js";
import { type Definition, docstringOf } from "../syntax/definitions.js";
import { childrenOf } from "../syntax/parse.js";
import type { TextEdit } from "./fault.js";

const MIN_BODY_LINES = 3;

const ERRORS: Readonly<Record<Language, string>> = {
  python: "raise NotImplementedError",
  js: 'throw new Error("not implemented");',
  go: 'panic("not implemented")',
  rust: "todo!()",
};

/** Puts an error in place of the characters from `start` to `end`, which are a function's body without its braces. */
export function blanking(text: string, { start, end }: Pick<TextEdit, "start" | "end">, language: Language): TextEdit {
  const indent = /[ \t]*(?=\S)/.exec(text.slice(start, end))?.[0] ?? "";
  const closing = /[ \t]*$/.exec(text.slice(Math.max(start, end - 200), end))?.[0] ?? "";
  const line = `${indent}${ERRORS[language]}\n`;
  return { start, end, text: language === "python" ? line : `\n${line}${closing}` };
}

/** The same for a definition, if its body is long enough to be a task. A docstring stays, as it describes the task. */
export function blankingOf({ body }: Definition, text: string, language: Language): TextEdit | undefined {
  if (!body?.type.endsWith("block")) return undefined;
  const first = docstringOf(body)?.nextNamedSibling ?? childrenOf(body)[0];
  const lineEnd = text.indexOf("\n", body.endIndex);
  const span =
    language === "python"
      ? { start: text.lastIndexOf("\n", first?.startIndex) + 1, end: lineEnd === -1 ? text.length : lineEnd + 1 }
      : { start: body.startIndex + 1, end: body.endIndex - 1 };
  const isLong =
    first?.id !== docstringOf(body)?.id && text.slice(span.start, span.end).trim().split("\n").length >= MIN_BODY_LINES;
  return isLong ? blanking(text, span, language) : undefined;
}

export const promptForBlank = (name: string, path: string): string =>
  `The body of \`${name}\` in \`${path}\` is missing. Write it, so that the project's tests pass.`;
