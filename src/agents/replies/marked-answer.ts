import { groupAt, withoutFonts } from "../../tasks/rules/latex.js";

const BOXED = String.raw`(?<boxed>\\(?:boxed|fbox)\s?\{)`;
const TAGGED = "<answer>(?<tagged>(?:(?!</?answer>)[^]){1,10000})</answer>";
const ON_THE_LINE = String.raw`\banswer(?:\**:| is:?)\**[ \t]+(?=[^\s*]|\*{1,3}[^\s*])`;
/** A line that only announces the answer. "To check the answer:" does not. */
const ABOVE = String.raw`(?:^[#*_> \t]{0,12}(?:(?:the|my|final) ){0,2}answer|\bfinal answer(?=\**:)|\banswer is)[*_: \t]{0,12}\n`;
const MARK = new RegExp(`${BOXED}|${TAGGED}|(?<above>${ABOVE})|${ON_THE_LINE}`, "gim");

/** The last answer that a reply marks as one. A mark may hold a mark, as in "Answer: \boxed{4}". */
export function markedAnswer(text: string): string | undefined {
  const last = [...text.matchAll(MARK)].at(-1);
  if (!last) return undefined;
  const { boxed, tagged } = last.groups ?? {};
  const end = last.index + last[0].length;
  if (boxed) return withoutFonts(groupAt(text, end)).trim() || undefined;
  if (tagged) return markedAnswer(tagged) ?? (tagged.trim() || undefined);
  return answerAtStartOf(text.slice(end).trimStart());
}

/** A code block or a displayed formula, or else the first line. */
function answerAtStartOf(text: string): string | undefined {
  const [, block, formula] = /^(?:```[\w-]*\n(.*?)\n\s?```|(?:\$\$|\\\[)(.*?)(?:\$\$|\\\]))/s.exec(text) ?? [];
  const line = (text.split("\n", 1)[0] ?? "")
    .trim()
    .replace(/\.$/, "")
    .replaceAll(/^[*`$]+|(?<![*`$])[*`$]+$/g, (marks, at: number, all: string) =>
      // A dollar sign with no partner is money, and tells $5m from 5m.
      at === 0 && marks.endsWith("$") && /^\d[\d.,]* ?[a-z]{1,2}[*`]*$/i.test(all.slice(marks.length)) ? "$" : "",
    )
    .replace(/^\\\((.*)\\\)$/, "$1");
  return (block ?? withoutFonts(formula ?? line)).trim() || undefined;
}
