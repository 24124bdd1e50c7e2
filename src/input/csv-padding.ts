/**
 * Removes the spaces around quoted cells, as in `a, "b"`. People type them, and Papa Parse would then keep the quotes as
 * text and split the cell at a separator within them.
 */
export function withoutPadding(text: string, separator: string): string {
  const space = separator === "\t" ? "[ \u00a0]" : "[ \u00a0\t]";
  const opening = new RegExp(`(?<=^|[\n${separator}])${space}*"`, "g");
  const cellEnd = new RegExp(`${space}*(?=$|[\n${separator}])`, "y");
  let result = "";
  let copied = 0;
  for (let found = opening.exec(text); found; found = opening.exec(text)) {
    const start = opening.lastIndex - 1;
    const end = endOfQuoted(text, start);
    cellEnd.lastIndex = end;
    // The quotes are part of a longer text, as in `"Hamlet" is by whom?`.
    if (!cellEnd.test(text)) continue;
    opening.lastIndex = cellEnd.lastIndex;
    if (found.index === start && cellEnd.lastIndex === end) continue;
    result += text.slice(copied, found.index) + text.slice(start, end);
    copied = cellEnd.lastIndex;
  }
  return result + text.slice(copied);
}

/** The index after the closing quote, or the end of the text if there is none. */
function endOfQuoted(text: string, start: number): number {
  let at = text.indexOf('"', start + 1);
  while (at !== -1 && text[at + 1] === '"') at = text.indexOf('"', at + 2);
  return at === -1 ? text.length : at + 1;
}
