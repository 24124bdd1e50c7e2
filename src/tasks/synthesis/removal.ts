import { preambleOf } from "../syntax/definitions.js";
import { isComment, type Node } from "../syntax/parse.js";
import type { TextEdit } from "./fault.js";

/**
 * Takes a statement out with the comments above it, and leaves the blank lines as a formatter would. Undefined if it
 * shares a line with other code, or is all that its block holds.
 */
export function removalOf(statement: Node, text: string): TextEdit | undefined {
  const [first = statement] = preambleOf(statement);
  const hasOther = (step: "previousNamedSibling" | "nextNamedSibling") => {
    let other = statement[step];
    while (isComment(other)) other = other?.[step] ?? null;
    return other !== null;
  };
  const start = text.lastIndexOf("\n", first.startIndex - 1) + 1;
  const [rest] =
    /^[ \t]*[;,]?[ \t]*((#|\/\/).*)?(\r?\n|$)/.exec(text.slice(statement.endIndex, statement.endIndex + 300)) ?? [];
  if (
    rest === undefined ||
    text.slice(start, first.startIndex).trim() ||
    !(hasOther("previousNamedSibling") || hasOther("nextNamedSibling"))
  )
    return undefined;

  const end = statement.endIndex + rest.length;
  const gapBefore = /(?<=\n)(\r?\n)*$/.exec(text.slice(Math.max(0, start - 20), start))?.[0].length ?? 0;
  const gapAfter = /^(\r?\n)*/.exec(text.slice(end, end + 20))?.[0].length ?? 0;
  const keepsGapAfter = !statement.nextNamedSibling || (first.previousNamedSibling !== null && gapAfter > gapBefore);
  return keepsGapAfter ? { start: start - gapBefore, end, text: "" } : { start, end: end + gapAfter, text: "" };
}
