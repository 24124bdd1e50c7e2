import { inert } from "./inert.js";
import { oneLine } from "./text.js";

/** Text that Markdown, and a forge that renders it, takes for nothing but text: no markup, link or mention. */
export const markdownText = (text: string): string => inline(text).replace(/^(\d*)([-+=]|(?<=\d)[.)](?= ))/, "$1\\$2");

/** Escapes text for a table's cell, where nothing can start a list or a heading. */
const inline = (text: string): string =>
  inert(oneLine(text))
    .trim()
    .replaceAll(/[\\`*_[\]<>|&~!#$@]|:(?! )|(?<=www)\./gi, "\\$&")
    // A backslash does not keep a forge from notifying a name or linking an issue. An invisible joiner does.
    .replaceAll(/[@#](?=\w)/g, "$&\u2060");

export const markdownTable = (titles: readonly string[], rows: readonly (readonly string[])[]): string =>
  [titles.map(inline), titles.map(() => "---"), ...rows.map((row) => row.map(inline))]
    .map((row) => `| ${row.join(" | ")} |`)
    .join("\n");

export function markdownCode(text: string, language = "text"): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, ticks) => Math.max(most, ticks.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${inert(text).trimEnd()}\n${fence}`;
}
