import { languageOf, spelled, tokensOf } from "../../../shell/suspicions/tokens.js";
import { type Store, textOf } from "../../../shell/tree.js";
import { isCode } from "../mining/commit.js";
import type { TaskContent } from "../task.js";

/** A shorter line, such as `return x`, may stand in any prompt. */
const MIN_TOKENS = 4;
/** A declaration or an import is an interface, and no fix. */
const DECLARES =
  /^((export|pub|async|default) )*(def|class|func|fn|function|import|from|use|type|interface|struct)\b[^{;]*\{?$|^@/;

export const INTERFACE_HEADING = "## The interface to provide";
const INTERFACE_SECTION = new RegExp(`^${INTERFACE_HEADING}\\n\\n(- .*\\n?)+`, "gm");

const squeezed = (text: string): string => text.replaceAll(/[\s;]+/g, "").replaceAll(/['`]/g, '"');

/** Whether the prompt spells out at least half of the lines of code that the reference adds. */
export function dictatesFix({ prompt, workspace, solution }: TaskContent, store: Store): boolean {
  const said = squeezed(prompt.replace(INTERFACE_SECTION, ""));
  const added = [...solution].flatMap(([path, entry]) => {
    if (!isCode(path)) return [];
    const [before = [], after = []] = [workspace.get(path), entry].map((each) =>
      linesOf(path, textOf(each, store) ?? ""),
    );
    const [old, kept] = [before, after].map((lines) => new Set(lines.map((line) => line.join(" "))));
    const removed = before.filter((line) => !kept?.has(line.join(" ")));
    return after
      .filter((line) => !old?.has(line.join(" ")))
      .map((line) => ({ line, replaces: removed.length === 1 ? removed[0] : undefined }));
  });
  const isSaid = ({ line, replaces }: (typeof added)[number]) =>
    said.includes(squeezed(line.join(""))) || (replaces !== undefined && isReplacementQuoted(replaces, line, prompt));
  return added.length > 0 && 2 * added.filter(isSaid).length >= added.length;
}

/** Each line of code, as its tokens. */
function linesOf(path: string, text: string): string[][] {
  const language = languageOf(path);
  const tokens = language ? tokensOf(text, language).filter(({ type }) => type !== "comment") : [];
  const lines: (typeof tokens)[] = [];
  for (const token of tokens) if (token.indent !== undefined || !lines.at(-1)?.push(token)) lines.push([token]);
  return lines
    .filter((line) => line.length >= MIN_TOKENS && !DECLARES.test(spelled(line)))
    .map((line) => line.map((token) => token.text));
}

/** As in "use `<=` in place of `<`": the prompt quotes, as code, both what a line had and what it gets. */
function isReplacementQuoted(before: readonly string[], after: readonly string[], prompt: string): boolean {
  const start = after.findIndex((token, at) => token !== before[at]);
  const fromEnd = after.toReversed().findIndex((token, at) => token !== before.at(-1 - at));
  const [was = "", now = ""] = [before, after].map((line) =>
    squeezed(line.slice(start, line.length - Math.max(0, fromEnd)).join("")),
  );
  const quotes = [...prompt.matchAll(/`([^`\n]+)`/g)].map(([, code = ""]) => squeezed(code));
  const isFrom = (line: readonly string[], other: readonly string[], part: string) =>
    quotes.some(
      (quote) =>
        quote.includes(part) &&
        squeezed(line.join("")).includes(quote) &&
        (quote === part || !squeezed(other.join("")).includes(quote)),
    );
  return now !== "" && was !== "" && isFrom(after, before, now) && isFrom(before, after, was);
}
