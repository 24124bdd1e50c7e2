import { diffLines } from "diff";
import { ended, IMPORT_LINE, plainText } from "./instructions.js";

/**
 * Splits an edited harness file back into the files that it was merged from. Each keeps its byte-order mark, line
 * endings and import line, and identical files stay identical. Text that is added at the very end goes to the source at
 * index `main`.
 */
export function editedParts(sources: readonly string[], after: string, hasImports: boolean, main = -1): string[] {
  const said = sources.map((raw) => (hasImports ? plainText(raw).replace(IMPORT_LINE, "") : plainText(raw)));
  const spoken = said.filter((text) => text.trim());
  const parts = [...new Set(spoken.length > 0 ? spoken : said.slice(0, 1))];
  const edited = parts.length === 1 ? [after] : shared(parts, after, parts.indexOf(said[main] ?? ""));
  return sources.map((raw, index) => {
    // Of several blank files, the first takes the text.
    const text = spoken.length > 0 || index === 0 ? edited[parts.indexOf(said[index] ?? "")] : undefined;
    return text === undefined || text === said[index] ? raw : inStyleOf(raw, text, hasImports);
  });
}

/** Divides the edited text among the parts. A new line goes to the part that has the line before it. */
function shared(parts: readonly string[], after: string, main: number): string[] {
  const linesOf = (text: string): string[] => text.match(/[^\n]*\n/g) ?? [];
  // The newline that joins two parts ends the first one's last line, or else makes a blank line that is neither's.
  const owners = parts.flatMap((text, part) => [
    ...linesOf(ended(text)).map(() => ({ part, isOwn: true })),
    ...(text.endsWith("\n") && part < parts.length - 1 ? [{ part, isOwn: false }] : []),
  ]);
  const edited = parts.map(() => "");
  let next = 0;
  const changes = diffLines(ended(parts.join("\n")), ended(after));
  const appended = main >= 0 && changes.at(-1)?.added && !changes.at(-2)?.removed ? changes.pop() : undefined;
  for (const { value, added, removed } of changes) {
    for (const line of linesOf(value)) {
      const before = owners[next - 1];
      const { part = 0, isOwn = true } = (added ? (before?.isOwn ? before : owners[next]) : owners[next++]) ?? {};
      if (!removed && (added || isOwn)) edited[part] += line;
    }
  }
  if (appended) edited[main] += appended.value;
  return edited.map((text, part) => (parts[part]?.endsWith("\n") ? text : text.replace(/\n$/, "")));
}

function inStyleOf(raw: string, text: string, hasImports: boolean): string {
  const found = hasImports ? IMPORT_LINE.exec(plainText(raw)) : null;
  const lines = text.split(/(?<=\n)/);
  if (found) {
    const at = plainText(raw).slice(0, found.index).split("\n").length - 1;
    lines.splice(Math.min(at, lines.findLastIndex((line) => line.endsWith("\n")) + 1), 0, `${found[0].trimEnd()}\n`);
  }
  return (
    (raw.startsWith("\ufeff") ? "\ufeff" : "") + lines.join("").replaceAll("\n", raw.includes("\r\n") ? "\r\n" : "\n")
  );
}
