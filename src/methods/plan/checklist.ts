import { InputError } from "../../input/error.js";
import { errorAt, type PlanFile, type Story } from "./story.js";

const ITEM = /^[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]*\[([^[\]]?|\s*[xX]?\s*)\](?![([:])[ \t]*(.*)$/;
const SETTING = /^\s*(?:[-*+]\s+)?[*_]{0,2}(judge|after|dependencies)[*_]{0,2}\s*:[*_]{0,2}\s*(.*)$/i;
const FENCE = /^\s*(`{3,}(?!.*`)|~{3,})/;

/** Reads a Markdown checklist. Its outermost items are the stories, and an item inside one is a part of its detail. */
export function parseChecklist(text: string, file: string): PlanFile {
  const lines = linesOf(text, file);
  const context: string[] = [];
  const stories: { story: Story; detail: string[] }[] = [];
  let open: { story: Story; detail: string[]; indent: number; isIndented?: boolean; given: Set<string> } | undefined;
  /** A list item with no box, beside the open story. */
  let boxless: number | undefined;
  let before = "";
  for (const { line, number, isCode } of lines) {
    const indent = !isCode && ITEM.test(line) ? depthOf(line) : undefined;
    const [, key, value = ""] = (!isCode && SETTING.exec(line)) || [];
    const fail = (problem: string) => errorAt(file, number, problem);
    if (indent !== undefined && indent < (open?.indent ?? Infinity) + 2) {
      open = { story: storyOf(line, stories.length + 1, number, fail), detail: [], indent, given: new Set() };
      stories.push(open);
      boxless = undefined;
    } else if (key) {
      const name = key.toLowerCase();
      if (!open) throw fail(`"${key}:" belongs beneath a story. The project's judge is given with --judge.`);
      if (boxless && depthOf(line) > open.indent)
        throw errorAt(file, boxless, `this item has a "${name}:" line and no box. Write "[ ]" after its bullet.`);
      if (open.given.has(name)) throw fail(`this story has a second "${name}:" line. Keep one.`);
      open.given.add(name);
      Object.assign(open.story, settingOf(name, value.trim(), fail));
    } else {
      const isBeside = open && !isCode && line !== "" && depthOf(line) <= open.indent;
      // Where a story's own lines are indented, a paragraph that is not belongs to the plan.
      const isOutside = isBeside && before === "" && open?.isIndented;
      if (isOutside || (!isCode && /^#{1,6} /.test(line))) open = undefined;
      if (isBeside && /^\s*([-*+]|\d+[.)])\s/.test(line)) boxless = number;
      (open?.detail ?? context).push(line);
    }
    if (open && line !== "" && depthOf(line) > open.indent) open.isIndented = true;
    before = line;
  }
  if (stories.length === 0)
    throw new InputError(
      `${file}: it has no story. Expected a checklist with lines such as "- [ ] Add a --quiet flag".`,
    );
  return {
    context: tidied(context),
    stories: stories.map(({ story, detail }) => ({ ...story, detail: tidied(detail) })),
  };
}

/** The lines without HTML comments, each with whether it is in a code block. */
function linesOf(text: string, file: string) {
  let fence: { mark: string; number: number } | undefined;
  let isInComment = false;
  const lines = text.split("\n").flatMap((line, index) => {
    if (!fence && (isInComment || /^\s*<!--/.test(line))) {
      isInComment = !line.includes("-->");
      return [];
    }
    const mark = FENCE.exec(line)?.[1];
    const isCode = Boolean(fence ?? mark);
    if (mark) fence = fence ? (mark.startsWith(fence.mark) ? undefined : fence) : { mark, number: index + 1 };
    return { line: line.replaceAll("\u00a0", " ").trimEnd(), number: index + 1, isCode };
  });
  if (fence) throw errorAt(file, fence.number, "this code block is never closed, and so holds the rest of the plan.");
  if (isInComment) throw new InputError(`${file}: a comment begins with <!-- and is never closed.`);
  return lines;
}

const depthOf = (line: string): number => line.replaceAll("\t", "    ").search(/\S/);

type Fail = (problem: string) => InputError;

function storyOf(text: string, number: number, line: number, fail: Fail): Story {
  const [, mark = "", title = ""] = ITEM.exec(text) ?? [];
  if (!/^\s*x?\s*$/i.test(mark))
    throw fail(`expected [ ] for a story to do or [x] for one that is done, but got [${mark}].`);
  if (title === "") throw fail("this story has no title. Write it after the box.");
  if (/\bjudge:\s*`/i.test(title)) throw fail('"judge:" goes on a line of its own, beneath the story.');
  return { number, line, title, detail: "", isTicked: /x/i.test(mark), after: [], mayAddDependencies: false };
}

function settingOf(name: string, value: string, fail: Fail): Partial<Story> {
  const expected = (form: string) =>
    fail(`expected ${form}, but got "${name}: ${value}". If this is prose, reword it.`);
  if (name === "judge") {
    const [, ticks = "", command = ""] = /^(`{1,3})([^`].*)\1$/.exec(value) ?? [];
    if (!command.trim() || command.includes(ticks)) throw expected("one command in backticks, as in judge: `npm test`");
    return { judge: command.trim() };
  }
  if (name === "after") {
    const numbers = value.split(/[\s,;#.`]|\band\b|\bstor(?:y|ies)\b/i).filter(Boolean);
    if (numbers.length === 0 || !numbers.every((each) => /^\d{1,6}$/.test(each)))
      throw expected('the numbers of stories, as in "after: 1, 3"');
    return { after: numbers.map(Number) };
  }
  if (!/^(allowed|yes|no|none)\.?$/i.test(value))
    throw expected('"dependencies: allowed", which lets the story add packages (for other stories, write "after: N")');
  return { mayAddDependencies: /^[ay]/i.test(value) };
}

function tidied(lines: readonly string[]): string {
  const indent = lines.reduce((least, line) => (line ? Math.min(least, line.search(/\S/)) : least), Infinity);
  return lines
    .map((line) => line.slice(indent))
    .join("\n")
    .replaceAll(/\n{3,}/g, "\n\n")
    .trim();
}
