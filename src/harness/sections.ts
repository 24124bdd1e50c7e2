/** A range of lines of an instruction file that can be taken out by itself. `end` is the line after its last, from 0. */
export interface Section {
  readonly name: string;
  readonly start: number;
  readonly end: number;
}

export const linesIn = (text: string): string[] => text.split(/(?<=\n)/);

/**
 * Splits Markdown at its headings: those of the first two levels, or of the highest level that has several. Text with
 * fewer than two such sections is split into paragraphs and list items. A heading with no text of its own is in none.
 */
export function sectionsIn(text: string): Section[] {
  const lines = linesIn(text).map((line) => line.replace(/^\ufeff/, "").trimEnd());
  const isProse = outsideCode(lines);
  const headings = lines.flatMap((_, line) => (isProse[line] && headingAt(lines, line)) || []);
  const repeated = [1, 2, 3, 4, 5, 6].find((level) => headings.filter((each) => each.level <= level).length > 2);
  const chosen = headings.filter(({ level }) => level <= Math.max(2, repeated ?? 6));
  const first = isProse.indexOf(true);
  const headingLines = new Set(headings.flatMap(({ start, end }) => [start, end - 1]));
  const hasText = (line: number) => lines[line] !== "" && !headingLines.has(line);
  const between = (starts: readonly { name: string; start: number }[]): Section[] =>
    starts
      .map(({ name, start }, index) => ({ name, start, end: starts[index + 1]?.start ?? lines.length }))
      .filter(({ start, end }) => lines.slice(start, end).some((_, offset) => hasText(start + offset)));

  const opening = chosen[0]?.start === first ? [] : [{ name: "(before the first heading)", start: Math.max(0, first) }];
  const sections = between([...opening, ...chosen]);
  if (sections.length > 1) return sections;
  const startsBlock = (line: string, at: number) =>
    isProse[at] &&
    /^\S/.test(line) &&
    (at === first || lines[at - 1] === "" || headingLines.has(at - 1) || headingLines.has(at) || LIST_ITEM.test(line));
  const blocks = between(
    lines.flatMap((line, start) => (startsBlock(line, start) ? { name: line.replace(LIST_ITEM, ""), start } : [])),
  );
  return blocks.length > 1 ? blocks : sections;
}

const LIST_ITEM = /^(?:[-*+]|\d{1,9}[.)])\s+/;

function headingAt(lines: readonly string[], start: number): (Section & { level: number }) | undefined {
  const line = lines[start] ?? "";
  const marks = /^ {0,3}(#{1,6})\s/.exec(line);
  if (marks?.[1])
    return {
      level: marks[1].length,
      name: line.slice(marks[0].length).replace(/ #+$/, "").trim(),
      start,
      end: start + 1,
    };
  const underline = /^(={3,}|-{3,})$/.exec(lines[start + 1] ?? "")?.[0];
  if (!underline || line === "" || lines[start - 1] || LIST_ITEM.test(line)) return undefined;
  return { level: underline.startsWith("=") ? 1 : 2, name: line.trim(), start, end: start + 2 };
}

/** For each line, whether it is outside the front matter and the fenced code. */
function outsideCode(lines: readonly string[]): boolean[] {
  const frontMatterEnd = lines[0] === "---" ? lines.indexOf("---", 1) : -1;
  let fence = "";
  return lines.map((line, at) => {
    if (at <= frontMatterEnd) return false;
    const [, marks = "", rest = ""] = /^\s*(`{3,}|~{3,})(.*)/.exec(line) ?? [];
    const wasOpen = fence !== "";
    if (!wasOpen && !rest.includes("`")) fence = marks;
    else if (wasOpen && marks.startsWith(fence) && rest === "") fence = "";
    return !wasOpen && fence === "";
  });
}
